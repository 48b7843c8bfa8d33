"""Importing gold, ratings and scores from an upload: on a page, in the API, and as a job."""
