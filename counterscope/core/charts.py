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
    """A dot and its interval, for a table's cell. The figures stand beside it, so it is only a picture."""

    def x(number: float) -> str:
        return f"{WIDTH * min(max((number - axis[0]) / (axis[1] - axis[0]), 0), 1):.1f}"

    if value is None:
        return SafeString()
    low, high = bounds or (value, value)
    return format_html(
        '<svg class="chart" width="{}" height="20" aria-hidden="true"><path class="grid" d="M0 10H{}"/>{}'
        '<path class="line" d="M{} 10H{}"/><circle class="mark" cx="{}" cy="10" r="4"/></svg>',
        *(WIDTH, WIDTH),
        format_html_join("", '<path class="guide" d="M{} 0v20"/>', ([x(guide)] for guide in guides)),
        *(x(low), x(high), x(value)),
    )
