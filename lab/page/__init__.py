"""What a notebook calls: figures, live text, named results, saved runs and exercise checks."""
