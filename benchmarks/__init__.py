"""Masthead beside its peers, on real data. Run `python -m benchmarks --help`."""
