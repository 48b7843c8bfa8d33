"""Who may do what in imports."""

SITE = {}
OF_THE_PROJECT = {}
