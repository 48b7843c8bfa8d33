"""The API for endpoints, statements, conditions, experiments and outputs."""
