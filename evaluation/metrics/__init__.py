"""Automatic metrics of a project's replies. See docs/metrics.md."""
