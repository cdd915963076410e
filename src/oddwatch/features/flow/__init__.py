"""Point tracks, which measure motion whether or not it can be parted into subjects."""
