"""Pages for accounts and jobs."""
