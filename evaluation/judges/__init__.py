"""Models that rate replies. See docs/judges.md."""
