"""All of a run that is not the algorithm. No student needs to open it."""
