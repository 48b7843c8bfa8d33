"""The API for metrics, judges, studies, comparisons and the report. All of it is for leads."""
