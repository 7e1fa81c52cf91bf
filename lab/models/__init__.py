"""Learned models: word vectors, the transformer, and their training."""
