"""Fingerprints. A result is stale when the fingerprint of its inputs no longer matches."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """A short hash of JSON-like values, the same on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


def folded(text: str) -> str:
    """The same for messages that differ only in case or spacing, which count as one."""
    return " ".join(text.casefold().split())


def seeded(*parts: object) -> int:
    """A number below 2**31 that looks random and depends on the parts alone."""
    return int(fingerprint(*parts), 16) % 2**31
