"""Pages for leads, annotators and adjudicators."""
