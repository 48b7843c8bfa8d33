"""The loss curve, as positions for an SVG. Across, they are percentages, so that it fits any width."""

import math
from dataclasses import dataclass

from generation.models import Extractor

LEFT, RIGHT = 7, 98
TOP, BOTTOM = 8, 208


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    step: int
    loss: float


@dataclass(frozen=True)
class Curve:
    training: list[Point]
    held_out: list[Point]
    step_ticks: list[tuple[float, int]]
    loss_ticks: list[tuple[float, str]]


def loss_curve(extractor: Extractor) -> Curve | None:
    losses = [loss for _, loss in extractor.losses + extractor.held_out_losses]
    if not losses:
        return None
    highest = max(*losses, 0.01)
    loss_gap = _round_gap(highest)
    lines = math.ceil(highest / loss_gap)

    def across(step: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * step / extractor.steps, 2)

    def down(loss: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * loss / (lines * loss_gap), 1)

    def points(series: list[tuple[int, float]]) -> list[Point]:
        return [Point(across(step), down(loss), step, loss) for step, loss in series]

    steps = range(0, extractor.steps + 1, math.ceil(_round_gap(extractor.steps)))
    return Curve(
        training=points(extractor.losses),
        held_out=points(extractor.held_out_losses),
        step_ticks=[(across(step), step) for step in steps],
        loss_ticks=[(down(line * loss_gap), f"{line * loss_gap:g}") for line in range(lines + 1)],
    )


def _round_gap(span: float) -> float:
    """1, 2 or 5 times a power of ten, which cuts the span into at most six parts."""
    power = 10 ** math.floor(math.log10(span / 6))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= span / 6)
