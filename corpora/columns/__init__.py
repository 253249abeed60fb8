"""Corpus formats with one token per row."""
