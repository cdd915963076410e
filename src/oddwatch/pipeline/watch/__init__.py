"""Live cameras: watching them, keeping their events, alerting, and the web page."""
