"""Who may do what in consent, well-being and public links."""

SITE = {}
OF_THE_PROJECT = {}
