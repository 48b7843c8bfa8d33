"""Who may do what in the pages on quality."""

SITE = {}
OF_THE_PROJECT = {}
