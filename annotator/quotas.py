"""Sharing a sample among the cells of a table, by unbiased controlled rounding.

Rounding each cell by itself lets the errors add up along a row or a column. Here every cell, row and
column gets its exact share rounded up or down, and on average over seeds exactly that share.
"""

from collections.abc import Mapping, Sequence
from itertools import count

from counterscope.core.digests import seeded

Cell = tuple[str, str]


def quotas(sizes: Mapping[Cell, int], size: int, seed: int) -> dict[Cell, int]:
    """How many of `size` to draw from each cell, given how many it holds."""
    total = sum(sizes.values())
    # In units of 1/total, so that the arithmetic is exact.
    shares = {cell: sizes[cell] * min(size, total) for cell in sorted(sizes)}
    steps = count()
    while broken := [cell for cell, share in shares.items() if share % total]:
        chain = _chain(broken)
        # Moving neighbours in opposite ways leaves the rows and columns inside the chain as they are.
        signs = {cell: -1 if place % 2 else 1 for place, cell in enumerate(chain)}
        up = min(-sign * shares[cell] % total for cell, sign in signs.items())
        down = min(sign * shares[cell] % total for cell, sign in signs.items())
        move = up if seeded(seed, "quota", next(steps)) % (up + down) < down else -down
        for cell, sign in signs.items():
            shares[cell] += sign * move
    return {cell: share // total for cell, share in shares.items()}


def _chain(cells: Sequence[Cell]) -> list[Cell]:
    """Cells linked by a shared column and a shared row in turn: a ring, or a path that cannot go on."""
    chain, axis = [cells[0]], 1
    for _ in range(2):
        while following := [c for c in cells if c[axis] == chain[-1][axis] and c != chain[-1]]:
            chain.append(following[0])
            axis = 1 - axis
            if met := [place for place, cell in enumerate(chain[:-1]) if cell[axis] == chain[-1][axis]]:
                return chain[met[-1] :]
        axis = 0
        chain.reverse()
    return chain
