"""Files of records: text with other fields."""
