"""Hugging Face models and spaCy pipelines as candidate sources."""
