"""Tagging runs over many files."""
