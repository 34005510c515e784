"""The files of a run, with one reader for each."""
