"""Releases: frozen, named copies of a round's gold, with all that a reader needs to use it."""
