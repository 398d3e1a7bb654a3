"""What lies behind the desk: its models, archives, runs and dictionary, and what its pages work out."""
