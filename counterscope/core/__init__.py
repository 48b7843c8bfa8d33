"""Accounts, projects and roles, and jobs."""
