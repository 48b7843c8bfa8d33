"""Who may do what in the API of generation and evaluation."""

SITE = {}
OF_THE_PROJECT = {}
