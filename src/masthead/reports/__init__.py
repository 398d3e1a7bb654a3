"""Self-contained pages with charts, drawn from result objects."""
