"""`zoo/Navigation-v0`: find a named thing in a room, from a first-person view."""
