"""The Quality pages' pictures, as SVG. One hue and its lightness carry the figures, and shapes the flags."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

LETTER, LONGEST_NAME = 6.6, 26
SHADES = 5


def _all(parts: Iterable[SafeString]) -> SafeString:
    return format_html_join("", "{}", ([part] for part in parts))


def _svg(width: float, height: float, said: str, parts: Iterable[SafeString]) -> SafeString:
    return format_html(
        '<svg class="chart quality" width="{0}" viewBox="0 0 {0} {1}" role="img" aria-label="{2}">{3}</svg>',
        *(round(width), round(height), said, _all(parts)),
    )


def _text(x: float, y: float, text: str, anchor: str = "middle", kind: str = "", turn: int = 0) -> SafeString:
    return format_html(
        '<text class="{}" text-anchor="{}" transform="translate({} {}) rotate({})" y="4">{}</text>',
        *(kind, anchor, round(x), round(y), turn, text),
    )


def _path(kind: str, *points: tuple[float, float]) -> SafeString:
    return format_html('<path class="{}" d="M{}"/>', kind, " ".join(f"{x:.1f} {y:.1f}" for x, y in points))


def _dot(x: float, y: float, kind: str, size: float = 4.5) -> SafeString:
    if kind == "flag":
        return _path(kind, (x, y - 7), (x + 7, y), (x, y + 7), (x - 7, y), (x, y - 7))
    return format_html('<circle class="{}" cx="{}" cy="{}" r="{}"/>', kind, f"{x:.1f}", f"{y:.1f}", size)


def _box(kind: str, x: float, y: float, width: float, height: float, title: str) -> SafeString:
    return format_html(
        '<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="2"><title>{}</title></rect>',
        *(kind, round(x), round(y), round(width), round(height), title),
    )


def _short(names: Iterable[str]) -> tuple[list[str], float]:
    """The names as they fit, and the width that they need."""
    cut = [Truncator(name).chars(LONGEST_NAME) for name in names]
    return cut, LETTER * max(map(len, cut), default=0) + 14


class Pair(NamedTuple):
    name: str
    own: float
    others: float | None
    flagged: bool = False


def pairs(rows: Sequence[Pair], about: str, scale: tuple[float, float] | None = None) -> SafeString:
    """A line for each row, from the others' ring to the rater's dot. Without a scale, these are shares."""
    if not rows:
        return SafeString()
    (low, high), shown = scale or (0, 1), "{:.1f}".format if scale else "{:.0%}".format
    (names, left), bottom = _short(row.name for row in rows), 24 * len(rows) + 4
    width = 350 - left  # the whole fits half a page, so its text is not scaled down

    def x(value: float) -> float:
        return left + width * (value - low) / (high - low)

    parts, said = [], []
    for tick in (low + (high - low) * step / 4 for step in range(5)):
        parts += [_path("grid", (x(tick), 0), (x(tick), bottom)), _text(x(tick), bottom + 10, shown(tick))]
    for at, (name, row) in enumerate(zip(names, rows, strict=True)):
        y, figures = 24 * at + 14, shown(row.own)
        if row.others is not None:
            figures += f", others {shown(row.others)}"
            parts += [_path("line", (x(row.others), y), (x(row.own), y)), _dot(x(row.others), y, "ring", 6)]
        parts += [
            _text(left - 12, y, name, "end", "name"),
            _dot(x(row.own), y, "flag" if row.flagged else "mark"),
        ]
        parts.append(_text(left + width + 14, y, figures, "start"))
        said.append(f"{row.name} {figures}{', flagged' * row.flagged}")
    return _svg(left + width + 130, bottom + 20, f"{about}: {'; '.join(said)}.", parts)


def _shares_axis(left: float, width: float, height: float) -> list[SafeString]:
    levels = [(share, 10 + height * (1 - share)) for share in (0, 0.25, 0.5, 0.75, 1)]
    lines = [_path("grid", (left, y), (left + width, y)) for _, y in levels]
    return lines + [_text(left - 8, y, f"{share:.0%}", "end") for share, y in levels]


def crowd(points: Sequence[tuple[int, float, bool]]) -> SafeString:
    """Each rater's agreement against their number of answers, on a logarithmic axis."""
    left, width, height = 44, 400, 220
    first = math.floor(math.log10(min(answers for answers, _, _ in points)))
    last = max(math.ceil(math.log10(max(answers for answers, _, _ in points))), first + 1)

    def x(answers: int) -> float:
        return left + 10 + (width - 20) * (math.log10(answers) - first) / (last - first)

    parts = _shares_axis(left, width, height)
    parts += [_text(x(10**power), height + 22, f"{10**power:,}") for power in range(first, last + 1)]
    parts.append(_text(left + width / 2, height + 38, "answers given"))
    for answers, agreement, flagged in sorted(points, key=lambda point: point[2]):
        parts.append(
            _dot(x(answers), 10 + height * (1 - agreement), "flag" if flagged else "mark faint", 3.5)
        )
    shares, flags = [agreement for _, agreement, _ in points], sum(flagged for _, _, flagged in points)
    said = f"Agreement of {len(points):,} raters: {min(shares):.0%} to {max(shares):.0%}; {flags:,} flagged."
    return _svg(left + width + 16, height + 48, said, parts)


def drift(own: Sequence[float | None], others: Sequence[float | None]) -> SafeString:
    left, width, height = 44, 400, 130
    parts, said = _shares_axis(left, width, height), []
    for name, series, line, dot in (
        ("the others", others, "dashed", "ring"),
        ("this rater", own, "line", "mark"),
    ):
        known = [(at, share) for at, share in enumerate(series) if share is not None]
        points = [(left + width * (at + 0.5) / len(series), 10 + height * (1 - share)) for at, share in known]
        if points:
            parts += [_path(line, *points), *(_dot(*point, dot, 4) for point in points)]
            said.append(f"{name} {', '.join(f'{share:.0%}' for _, share in known)}")
    parts += [
        _text(left, height + 24, "first answers", "start"),
        _text(left + width, height + 24, "latest", "end"),
    ]
    return _svg(left + width + 8, height + 34, f"Agreement from first to latest: {'; '.join(said)}.", parts)


class Cell(NamedTuple):
    """`share` sets the shade, from 0 to 1; None leaves the cell empty."""

    share: float | None
    text: str
    title: str


def heat_map(names: Sequence[str], cells: Sequence[Sequence[Cell]], said: str) -> SafeString:
    short, left = _short(names)
    step = 46 if len(names) <= 7 else 34 if len(names) <= 20 else 12
    slanted = left - 14 > step
    top, parts = left * 0.66 + 16 if slanted else 20, []
    for at, name in enumerate(short):
        middle = step * (at + 0.5)
        parts.append(_text(left - 8, top + middle, name, "end", "name"))
        parts.append(
            _text(left + middle, top - 10, name, "end" if slanted else "middle", "name", 40 * slanted)
        )
        for column, cell in enumerate(cells[at]):
            shade = "none" if cell.share is None else min(int(max(cell.share, 0) * SHADES), SHADES - 1)
            x, y = left + step * column, top + step * at
            parts.append(_box(f"shade-{shade}", x + 1, y + 1, step - 2, step - 2, cell.title))
            if step > 12:
                parts.append(_text(x + step / 2, y + step / 2, cell.text, kind=f"on-{shade}"))
    return _svg(left + step * len(names) + 2, top + step * len(names) + 2, said, parts)


def histogram(counts: Sequence[int], edges: Sequence[float], about: str) -> SafeString:
    step, height, parts, said = 34, 90, [], []
    for at, count in enumerate(counts):
        tall, x = height * count / max(*counts, 1), 16 + step * at
        if count:
            said.append(f"{count:,} from {edges[at]:z.1f} to {edges[at + 1]:z.1f}")
            parts.append(_box("mark", x + 1, 16 + height - max(tall, 1), step - 2, max(tall, 1), said[-1]))
            parts.append(_text(x + step / 2, height - tall + 7, f"{count:,}"))
    parts.append(_path("grid", (16, height + 16), (16 + step * len(counts), height + 16)))
    parts += [
        _text(16 + step * at, height + 28, f"{edge:z.1f}") for at, edge in enumerate(edges) if at % 2 == 0
    ]
    return _svg(32 + step * len(counts), height + 38, f"{about}: {'; '.join(said)}.", parts)
