"""A module for each job. Its `CASES` each make a table, and their docstrings give the method."""
