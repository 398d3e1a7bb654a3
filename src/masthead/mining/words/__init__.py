"""Words that rise and fade, found without a segmenter."""
