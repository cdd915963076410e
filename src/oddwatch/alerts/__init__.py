"""Alerts: a stored queue, and the places that it is delivered to."""
