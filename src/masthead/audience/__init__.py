"""Readers: the hashtags they use, what they care about, and what they should read next."""
