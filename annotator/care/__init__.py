"""Looking after raters: consent, support, their own limits, and what they say about themselves."""
