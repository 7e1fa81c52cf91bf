"""Measurements of public models. Pages use `records`, and the rest serves `lmbook measure`."""
