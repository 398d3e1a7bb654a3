"""What `check` finds in an archive: a module for each kind of finding."""
