"""Finding copies: sketch every text, pair up likely copies, compare those in full, and cluster them."""

from masthead.mining.copies.finding import (
    Copies,
    choose_method,
    find_copies,
    find_copies_in_parts,
    require_room,
)

__all__ = ["Copies", "choose_method", "find_copies", "find_copies_in_parts", "require_room"]
