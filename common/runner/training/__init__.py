"""Calls an algorithm's loop, evaluates the agent and shows progress."""
