"""Importing ratings and scores that were made elsewhere."""
