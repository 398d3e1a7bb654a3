"""Reading and writing archives, the roles of their columns, and how work on rows is spread."""
