"""Algorithms on text that need no neural network: tokenizers, n-grams, search, alignment and parsing."""
