"""Results as terminal and HTML strings. Nothing here prints."""
