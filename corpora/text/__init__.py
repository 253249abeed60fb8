"""Tokens and sentences as arrays."""

TOKENIZER_VERSION = 1
"""Recorded in model files. Increment it when the same clean word gives other tokens or keys."""
