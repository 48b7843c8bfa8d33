"""The kinds of job that generation runs."""
