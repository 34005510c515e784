"""Starts, resumes, finishes and opens runs."""
