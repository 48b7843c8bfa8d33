"""The API of projects and labelling."""
