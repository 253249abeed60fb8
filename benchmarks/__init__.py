"""Measurements beside peers, and the script that builds the bundled model."""
