"""Dot-and-interval figures. Each is a whole SVG document, the same on the page and in its own file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.html import escape
from django.utils.safestring import SafeString

from counterscope.core.formats import figure

PLOT, ROW, LETTER, MARGIN = 420, 19, 7, 14
# Told apart by shape as well, for print and for the colour-blind.
COLOURS = ("#0f8a80", "#c2660a")
FAINT = 'stroke="#888" opacity=".25"'
DASHED = 'stroke="#888" stroke-dasharray="3 2"'
NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Point:
    value: float | None
    ci: Sequence[float] | None


@dataclass(frozen=True)
class Figure:
    """A row is its group's heading, its label, and a point for each of the `series`."""

    key: str
    title: str
    axis: str
    rows: list[tuple[str, str, list[Point]]]
    series: tuple[str, ...] = ()
    guide: float | None = None
    about: str = "Lines are 95% intervals."
    detail: bool = False

    @property
    def numbers(self) -> list[float]:
        points = [point for _, _, points in self.rows for point in points if point.value is not None]
        return [number for one in points for number in (one.value or 0.0, *(one.ci or ()))]

    @property
    def svg(self) -> SafeString:
        ticks, decimals = _ticks([*self.numbers, *([] if self.guide is None else [self.guide])])
        left = 2 * MARGIN + LETTER * max(len(label) for _, label, _ in self.rows)
        width = max(left + PLOT + 2 * MARGIN, MARGIN + LETTER * max(len(group) for group, _, _ in self.rows))

        def x(number: float) -> float:
            return round(left + PLOT * (number - ticks[0]) / (ticks[-1] - ticks[0]), 1)

        parts, y, above = [], 4.0, None
        for at, name in enumerate(self.series):
            parts += [_mark(at, left + 170 * at + 5, y + 10), _text(left + 170 * at + 16, y + 14, name)]
        y += 22 * bool(self.series)
        for group, label, points in self.rows:
            if group != above:
                y, above = y + 26, group
                parts.append(_text(0, y - 8, group, 'font-weight="600"'))
            height = ROW + 9 * (len(points) - 1)
            parts += [f'<path d="M{x(tick)} {y}v{height}" {FAINT}/>' for tick in ticks]
            if self.guide is not None:
                parts.append(f'<path d="M{x(self.guide)} {y}v{height}" {DASHED}/>')
            parts.append(_text(left - MARGIN, y + height / 2 + 4, label, 'text-anchor="end"'))
            for at, point in enumerate(points):
                level = y + ROW / 2 + 9 * at
                if point.value is not None:
                    low, high = map(x, point.ci or (point.value, point.value))
                    parts.append(f'<path d="M{low} {level}H{high}" stroke="{COLOURS[at]}" stroke-width="2"/>')
                    parts.append(_mark(at, x(point.value), level))
            y += height
        parts += [_text(x(tick), y + 16, figure(tick, decimals), 'text-anchor="middle"') for tick in ticks]
        parts.append(_text(left + PLOT / 2, y + 35, self.axis, 'text-anchor="middle"'))
        return SafeString(
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{y + 42}" '
            f'viewBox="0 0 {width} {y + 42}" font-family="Inter, Arial, sans-serif" font-size="12" '
            f'fill="currentColor"><title>{_safe(self.title)}</title>{"".join(parts)}</svg>'
        )


def _safe(text: str) -> str:
    return escape(NOT_IN_XML.sub(" ", text))


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{_safe(text)}</text>'


def _mark(series: int, x: float, y: float) -> str:
    if series:
        return f'<path d="M{x} {y - 5}l5 5-5 5-5-5z" fill="{COLOURS[series]}"/>'
    return f'<circle cx="{x}" cy="{y}" r="4" fill="{COLOURS[series]}"/>'


def _ticks(numbers: Sequence[float]) -> tuple[list[float], int]:
    """Round numbers that span these, and the decimals that they need."""
    low, high = min(numbers), max(numbers)
    if high - low < 1e-6:
        low, high = low - 0.5, high + 0.5
    power = math.floor(math.log10((high - low) / 6))
    step = next(size * 10.0**power for size in (1, 2, 5, 10, 20) if size * 10.0**power >= (high - low) / 6)
    steps = range(math.floor(round(low / step, 9)), math.ceil(round(high / step, 9)) + 1)
    return [at * step for at in steps], max(0, -math.floor(round(math.log10(step), 9)))
