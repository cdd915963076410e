"""The ways in which a subject can be unusual, one a file."""
