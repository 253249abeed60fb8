"""Recipes that build the bundled models."""
