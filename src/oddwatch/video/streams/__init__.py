"""From a camera's address to timed packets, pictures and clips."""
