"""What changed between two texts, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from django.utils.html import format_html_join
from django.utils.safestring import SafeString

TAGS = {"kept": "span", "cut": "del", "added": "ins"}


def runs(old: str, new: str) -> Iterator[tuple[str, str]]:
    before, after = re.findall(r"\s+|\S+", old), re.findall(r"\s+|\S+", new)
    for change, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        if i < j:
            yield "kept" if change == "equal" else "cut", "".join(before[i:j])
        if k < m and change != "equal":
            yield "added", "".join(after[k:m])


def word_diff(old: str, new: str) -> SafeString:
    return format_html_join("", "<{0}>{1}</{0}>", ((TAGS[kind], text) for kind, text in runs(old, new)))


def changed_stretches(old: str, new: str) -> list[tuple[str, str]]:
    """Each changed stretch of a long text, as it was and as it is, with a line or two around it."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    if old == new:
        return []
    return [
        ("".join(before[group[0][1] : group[-1][2]]), "".join(after[group[0][3] : group[-1][4]]))
        for group in SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(2)
    ]


def changed_passages(old: str, new: str) -> list[SafeString]:
    return [word_diff(*pair) for pair in changed_stretches(old, new)]
