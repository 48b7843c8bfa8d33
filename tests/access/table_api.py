"""Who may do what in the API of accounts, projects and labelling."""

SITE = {}
OF_THE_PROJECT = {}
