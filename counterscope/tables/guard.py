"""The guard that keeps a spreadsheet from running text as a formula, and the mark that says it was used.

An apostrophe alone cannot tell our files from others: some data sets wrap every text in single quotes.
So a guarded file is marked, in a way that no CSV reader notices: it has a BOM, and its last column name is
in double quotes that it does not need.
"""

import re
from collections.abc import Sequence

_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")
_PLAIN_NAME = re.compile(r'[^\s,;|"][^\t\r\n,;|"]*')


def guard(text: str) -> str:
    return "'" + text if text.startswith(_STARTS) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and text.startswith(_STARTS, 1) else text


def header_line(names: Sequence[str], *, marked: bool) -> str:
    """Names that hold any separator are quoted, so that a reader cannot take the wrong one."""
    cells = [name if _PLAIN_NAME.fullmatch(name) else _quote(name) for name in names]
    if marked:
        cells[-1] = _quote(names[-1])
    return ",".join(cells) + "\r\n"


def mark_is_telling(names: Sequence[str]) -> bool:
    """False where another program might have written the same header."""
    return bool(_PLAIN_NAME.fullmatch(names[-1])) and any(map(_PLAIN_NAME.fullmatch, names[:-1]))


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
