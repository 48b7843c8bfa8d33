"""Small SVG charts, made on the server so that pages and exported reports share them."""

from collections.abc import Sequence

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

WIDTH = 150


def interval_chart(
    value: float | None,
    bounds: Sequence[float] | None,
    axis: tuple[float, float],
    guides: Sequence[float] = (),
) -> SafeString:
    """A dot and its interval, for a table's cell, with which it narrows. The figures stand beside it."""

    def x(number: float) -> str:
        return f"{min(max((number - axis[0]) / (axis[1] - axis[0]), 0), 1):.1%}"

    if value is None:
        return SafeString()
    low, high = bounds or (value, value)
    return format_html(
        '<svg class="chart interval" width="{}" height="20" aria-hidden="true">'
        '<line class="grid" x2="100%" y1="10" y2="10"/>{}<line class="line" x1="{}" x2="{}" y1="10" y2="10"/>'
        '<circle class="mark" cx="{}" cy="10" r="4"/></svg>',
        WIDTH,
        format_html_join("", '<line class="guide" x1="{0}" x2="{0}" y2="20"/>', ([x(at)] for at in guides)),
        *(x(low), x(high), x(value)),
    )
