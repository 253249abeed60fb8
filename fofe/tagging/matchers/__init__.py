"""Candidate sources that need no network."""
