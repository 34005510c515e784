"""Recorded episodes: the experts that play them, and Minari's files."""
