"""Documents, their tokens and mentions, and the file formats that hold them."""
