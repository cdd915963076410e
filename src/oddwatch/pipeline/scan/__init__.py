"""Drives a detector over files, into a run folder that survives interruption."""
