"""Table in, arrays out."""
