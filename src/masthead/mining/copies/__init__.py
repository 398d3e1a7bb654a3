"""Finding copies: sketch every text, pair up likely copies, compare those in full, and cluster them."""

from masthead.mining.copies.finding import METHODS, Copies, find_copies

__all__ = ["METHODS", "Copies", "find_copies"]
