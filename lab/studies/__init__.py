"""Simulated worlds in which the right answer is known, and the laws and estimates that are tried on them."""
