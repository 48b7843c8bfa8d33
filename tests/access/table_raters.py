"""Who may do what in schemas, and leaving out or erasing a rater."""

SITE = {}
OF_THE_PROJECT = {}
