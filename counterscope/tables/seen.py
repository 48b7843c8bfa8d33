"""Remembers millions of rows in 16 bytes each, where a dict would take some 200."""

from collections.abc import Hashable
from struct import Struct

_PAIR = Struct("qq").pack
_BUCKETS = 8192


class Seen:
    """Holds 64-bit hashes. Among a million keys, two share one in about one file of 40 million."""

    def __init__(self) -> None:
        self._buckets = [bytearray() for _ in range(_BUCKETS)]

    def same_as_before(self, key: Hashable, value: Hashable = None) -> bool | None:
        """None for a new key. Otherwise whether the value is the one that the key first came with."""
        code = hash(key)
        pair, bucket = _PAIR(code, hash(value)), self._buckets[code % _BUCKETS]
        at = bucket.find(pair[:8])
        if at < 0:
            bucket += pair
            return None
        return bucket[at : at + 16] == pair
