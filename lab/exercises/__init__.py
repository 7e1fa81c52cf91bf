"""Checkers that a reader calls on their own answers, one module per subject."""
