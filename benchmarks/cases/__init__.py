"""A module for each job. Its `CASES` each make a table, and their docstrings give the method."""

JOBS = [
    "topics",
    "labels",
    "best",
    "published_topics",
    "published_topics_speed",
    "counts",
    "thesis",
    "lean",
    "copies",
    "words",
    "audience",
    "collecting",
    "checking",
    "serving",
    "small",
    "scale",
]
"""The modules, in the order of the page."""
