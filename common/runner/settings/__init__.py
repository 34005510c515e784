"""Turns flags and config files into a config."""
