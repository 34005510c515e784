"""Finds and imports algorithms and environments."""
