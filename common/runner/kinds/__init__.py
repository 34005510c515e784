"""One module for each kind of training. The rest of the runner finds them here, and names none."""
