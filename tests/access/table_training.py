"""Who may do what in training and checks."""

SITE = {}
OF_THE_PROJECT = {}
