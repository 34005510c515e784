"""`zoo/Navigation-v0`: find a named object in a room, from a first-person view."""
