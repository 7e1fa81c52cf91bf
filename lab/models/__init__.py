"""Learned models: word vectors and the transformer, with their training, adapting and decoding."""
