"""Text and counts: the corpus, tokenizers and n-gram models."""
