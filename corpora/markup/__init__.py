"""The visible text of a document, with offsets into the original."""
