"""What a pile of texts shows without labels: its copies and its new words."""
