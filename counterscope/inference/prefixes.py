"""Finding the opening tokens that prompts have in common."""

from collections import defaultdict
from collections.abc import Sequence

# A shorter opening saves less than its own pass through the model costs.
WORTH_SHARING = 16


def common_length(rows: Sequence[Sequence[int]]) -> int:
    """How many tokens all the rows start with."""
    columns = zip(*rows, strict=False)
    return next((n for n, column in enumerate(columns) if len(set(column)) > 1), min(map(len, rows)))


def shared_openings(rows: Sequence[list[int]]) -> list[tuple[int, list[int]]]:
    """Group the rows so as to save the most tokens. Each group is (length of its opening, row numbers).

    Tokens are compared rather than system prompts: a template may put the system prompt anywhere, and the
    same text can be split differently depending on what follows it.
    """
    return _split(rows, list(range(len(rows))), 0)[1]


def _split(
    rows: Sequence[list[int]], members: list[int], depth: int
) -> tuple[int, list[tuple[int, list[int]]]]:
    """The tokens saved and the groups: all members together, or the best split where they diverge."""
    if len(members) == 1:
        return 0, [(0, members)]
    first, last = min(rows[m] for m in members), max(rows[m] for m in members)
    while depth < min(len(first), len(last)) and first[depth] == last[depth]:
        depth += 1
    shared = depth if depth >= WORTH_SHARING else 0
    together = (shared * (len(members) - 1), [(shared, members)])
    branches = defaultdict(list)
    for member in members:
        branches[tuple(rows[member][depth : depth + 1])].append(member)
    if len(branches) == 1:
        return together
    parts = [_split(rows, branch, depth) for branch in branches.values()]
    saved = sum(part[0] for part in parts)
    if saved <= together[0]:
        return together
    groups = [group for part in parts for group in part[1]]
    alone = [member for length, group in groups if not length for member in group]
    return saved, [group for group in groups if group[0]] + ([(0, alone)] if alone else [])
