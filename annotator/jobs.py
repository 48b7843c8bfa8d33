"""Importing these modules registers their job kinds."""

from annotator import uploads
from annotator.agreement import stored

__all__ = ["stored", "uploads"]
