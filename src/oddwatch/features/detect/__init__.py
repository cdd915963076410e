"""Finds the subjects in one picture: the background model, the network, and things left or taken."""
