"""What is usual for a camera, and how far something departs from it."""
