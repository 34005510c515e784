"""Shared code that is no part of any algorithm. A leading underscore marks a module private."""
