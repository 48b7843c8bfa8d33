"""Blind human studies of generated replies."""
