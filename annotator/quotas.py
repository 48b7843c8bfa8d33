"""Sharing a sample among the cells of a table, by unbiased controlled rounding.

Rounding each cell by itself lets the errors add up along a row or a column. Here every cell, row and
column gets its exact share rounded up or down, and on average over seeds exactly that share.
"""

from collections.abc import Mapping, Sequence
from itertools import count

from counterscope.core.digests import seeded

Cell = tuple[str, str]
Edge = tuple[str | None, str | None]


def quotas(sizes: Mapping[Cell, int], size: int, seed: int) -> dict[Cell, int]:
    """How many of `size` to draw from each cell, given how many it holds."""
    total = sum(sizes.values())
    # In units of 1/total, so that the arithmetic is exact. A spare column tops each row up to a whole
    # number, and a spare row each column.
    shares: dict[Edge, int] = {}
    for row, column in sorted(sizes):
        shares[row, column] = share = sizes[row, column] * min(size, total)
        for spare in ((row, None), (None, column)):
            shares[spare] = (shares.get(spare, 0) - share) % total
    steps = count()
    while broken := [cell for cell, share in shares.items() if share % total]:
        # Moving a ring's neighbours in opposite ways leaves every row and column as it is.
        signs = {cell: -1 if place % 2 else 1 for place, cell in enumerate(_ring(broken))}
        up = min(-sign * shares[cell] % total for cell, sign in signs.items())
        down = min(sign * shares[cell] % total for cell, sign in signs.items())
        move = up if seeded(seed, "quota", next(steps)) % (up + down) < down else -down
        for cell, sign in signs.items():
            shares[cell] += sign * move
    return {cell: shares[cell] // total for cell in sizes}


def _ring(cells: Sequence[Edge]) -> list[Edge]:
    """Cells linked by a column and a row in turn. A line with a whole sum never has just one fraction."""
    walk, axis = [cells[0]], 1
    while True:
        walk.append(next(cell for cell in cells if cell[axis] == walk[-1][axis] and cell != walk[-1]))
        axis = 1 - axis
        if met := [place for place, cell in enumerate(walk[:-1]) if cell[axis] == walk[-1][axis]]:
            return walk[met[-1] :]
