"""A stratified sample that anyone can draw again from the keys and the seed."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import TypeVar
from uuid import UUID

import numpy as np

from counterscope.errors import InputError
from counterscope.measures.ratings import check_whole

Key = TypeVar("Key", bound=Hashable)


def stratified_sample(strata: Mapping[Key, Hashable], size: int, seed: int) -> list[Key]:
    """`size` keys, shared among the strata in proportion by largest remainder, in a seeded order.

    Keys and strata are text, numbers, UUIDs, None or tuples of these. Ranks come from SHA-256, because
    random generators may change between versions of Python and numpy.
    """
    check_whole("size", size)
    members = defaultdict(list)
    for key in sorted(strata, key=lambda key: _rank(seed, "key", key)):
        members[strata[key]].append(key)
    total = len(strata)
    size = min(size, total)
    seats = {stratum: size * len(keys) // total for stratum, keys in members.items()}
    # A tied remainder goes by the hash as well, so that no stratum is favoured for its name.
    waiting = sorted(members, key=lambda s: (-(size * len(members[s]) % total), _rank(seed, "stratum", s)))
    for stratum in waiting[: size - sum(seats.values())]:
        seats[stratum] += 1
    drawn = [key for stratum, keys in members.items() for key in keys[: seats[stratum]]]
    return sorted(drawn, key=lambda key: _rank(seed, "key", key))


def _rank(seed: int, kind: str, name: Hashable) -> tuple[bytes, bool]:
    text = f"{seed}:{kind}:{_text(name)}"
    # 7 and "7" share a hash, so that a file's ids draw what the database's drew; the flag parts the two.
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest(), isinstance(name, str)


def _text(name: Hashable) -> str:
    if isinstance(name, np.generic):
        name = name.item()
    if isinstance(name, tuple):
        return "".join(f"{len(part)}:{part}" for part in map(_text, name))
    if isinstance(name, float) and name.is_integer():
        return str(int(name))
    if name is None or isinstance(name, str | int | UUID) or (isinstance(name, float) and name == name):
        return str(name)
    raise InputError(f"A key or stratum must be text, a number, a UUID, None or a tuple, not {name!r}.")
