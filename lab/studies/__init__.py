"""Simulated worlds, small enough that the right answer is known, and the laws fitted to them."""
