"""Pretrained word vectors: their sources, storage and look-up."""
