"""Fetching, feeds and page extraction: from a site or an export to stories."""
