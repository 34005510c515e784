"""Turns an agent's state into files that are safe to open, and back."""
