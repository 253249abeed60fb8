"""Corpus formats that store text with offsets."""
