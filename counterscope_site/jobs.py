"""Importing these modules registers their job kinds."""

from counterscope_site import purge

__all__ = ["purge"]
