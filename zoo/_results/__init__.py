"""Reads results for all commands: finds runs and other tools' logs, groups them, and has the statistics."""
