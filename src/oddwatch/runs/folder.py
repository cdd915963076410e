"""The names of a run's exports."""

EVENTS = "events.json"
SCORES = "scores.csv"
FILES = "files.csv"
REPORT = "report.html"
FORMAT = 1
"""Of `events.json`."""
