"""The exports of other labelling tools, each read as a table with a row for each rater and item."""
