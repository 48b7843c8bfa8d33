"""Paired tests between conditions. See docs/comparisons.md."""
