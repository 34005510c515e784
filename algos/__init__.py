"""One folder for each algorithm. No algorithm imports another."""
