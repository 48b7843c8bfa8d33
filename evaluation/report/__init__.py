"""The study report. See docs/report.md."""
