"""Puts the apps together: settings, URLs, the command and a project's home page."""
