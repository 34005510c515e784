"""Speed and memory, as ratios measured in one run, and the making of the reference results."""
