"""Alerts: which events are sent and to whom, a stored queue, and the places that it is delivered to."""
