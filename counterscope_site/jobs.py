"""Importing these modules registers their job kinds, and the figures that jobs count."""

from counterscope_site import export_sizes, purge, standing
from counterscope_site.result_imports import running

__all__ = ["export_sizes", "purge", "running", "standing"]
