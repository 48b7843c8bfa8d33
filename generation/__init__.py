"""Implied statements, conditions, experiments and outputs."""
