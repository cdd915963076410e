"""One camera loop, which scan, watch and batch schedule."""
