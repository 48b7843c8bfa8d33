"""Importing these modules registers their job kinds, and the figures that jobs count."""

from counterscope_site import export_sizes, purge, standing

__all__ = ["export_sizes", "purge", "standing"]
