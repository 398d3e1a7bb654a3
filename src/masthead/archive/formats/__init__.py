"""A reader for each format, and the pieces that they share."""
