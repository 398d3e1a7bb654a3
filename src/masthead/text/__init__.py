"""Normalising, markup and the hashing kernel."""
