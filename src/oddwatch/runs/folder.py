"""The names of a run's files."""

from oddwatch.store.lock import locked as locked

EVENTS = "events.json"
SCORES = "scores.csv"
STATE = "state"
MOMENTS = f"{STATE}/moments.jsonl"
LEARNED = f"{STATE}/learned.json"
REPORT = "report.html"
