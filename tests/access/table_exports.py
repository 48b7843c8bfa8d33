"""Who may do what in exports and releases."""

SITE = {}
OF_THE_PROJECT = {}
