"""Fingerprints. A result is stale when the fingerprint of its inputs no longer matches."""

import hashlib
import json
import unicodedata


def fingerprint(*parts: object) -> str:
    """A short hash of JSON-like values, the same on every machine."""
    # The same JSON either way. An import hashes each of its texts, and the first way is much the quicker.
    one_text = len(parts) == 1 and isinstance(parts[0], str)
    spelt = f"[{json.dumps(parts[0])}]" if one_text else json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(spelt.encode()).hexdigest()[:20]


def folded(text: str) -> str:
    """The same for messages that differ only in case, spacing or how accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def seeded(*parts: object) -> int:
    """A number below 2**31 that looks random and depends on the parts alone."""
    return int(fingerprint(*parts), 16) % 2**31
