"""Implied statements: training an extractor, extracting, and validation by two people."""
