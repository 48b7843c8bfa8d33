"""Counterscope's foundations: accounts and jobs, and three libraries that need no Django."""
