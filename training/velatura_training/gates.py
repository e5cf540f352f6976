"""Hidden units that are switched on at one place of each cell of 2 by 2 tokens.

Pooling averages a cell, and the way up repeats one vector over it. With these units, the block before the first can
tell the level below what each place holds, and the block after the second can hand each place its own detail. Training
does not find this by itself: the marks only disturb it at first, and it silences them.
"""

import itertools

import torch

from .weights import Weights
from .wiring import CELL_COLUMN, CELL_ROW, COLUMN, NOISE, ONE, ROW

GATED_UNITS = 64
# The marks reach a gate this much enlarged, and meet this weight. That pushes a unit 32 below zero at the wrong places.
MARK_GAIN, SHUT = 4.0, 8.0
PIXEL_MARKS, CELL_MARKS = [ONE, COLUMN, ROW], [ONE, CELL_COLUMN, CELL_ROW]


def install(weights: Weights) -> None:
    """Sets and fixes the gates, and the weights that carry the marks to them."""
    graph, p, free = weights.graph, weights.parts(), weights.free_parts()
    level_1 = [block for block in graph.live if block.level == 1]
    descending, ascending = (next(b.number for b in level_1 if getattr(b, way)) for way in ("descends", "ascends"))

    def fix(number: int, role: str, channels: list[int], value: float) -> None:
        p[number, role][..., channels], free[number, role][..., channels] = value, 0

    for number in range(1, descending + 1):
        for role, value in (("contract", 0), ("project", 0), ("ffn_skip", 1), ("attn_skip", 1)):
            fix(number, role, CELL_MARKS, value)
    fix(descending - 1, "attn_skip", CELL_MARKS, MARK_GAIN)
    fix(descending, "ffn_skip", CELL_MARKS, 1 / MARK_GAIN)
    fix(ascending, "narrow", CELL_MARKS, 0)
    fix(ascending, "lateral_scale", CELL_MARKS, MARK_GAIN)
    # Training would silence the noise as well.
    fix(graph.last, "deep_scale", [*PIXEL_MARKS, NOISE], 0)
    fix(graph.last, "lateral_scale", [NOISE], 1)
    fix(graph.last, "lateral_scale", PIXEL_MARKS, MARK_GAIN)

    places = torch.tensor([(-1, *signs) for signs in itertools.product((-1, 1), repeat=2)])
    for number, marks in ((descending, CELL_MARKS), (ascending, CELL_MARKS), (graph.last, PIXEL_MARKS)):
        p[number, "expand"][0, marks, :GATED_UNITS] = SHUT * places.T.repeat(1, GATED_UNITS // 4)
        free[number, "expand"][0, marks, :GATED_UNITS] = 0
    fix(ascending, "ffn_skip", CELL_MARKS[1:], 0)
    fix(graph.last, "ffn_skip", PIXEL_MARKS[1:], 0)


def start_deaf(weights: Weights) -> None:
    """Has only the gates read the marks at first, since they would draw a pattern. The constant stays small."""
    p = weights.parts()
    for block in weights.graph.live[1:]:
        if block.level <= 1:
            marks = (CELL_MARKS if block.level else PIXEL_MARKS)[1:]
            p[block.number, "expand"][0, marks] = 0
            p[block.number, "qkv"][marks] = 0
            p[block.number, "expand"][0, ONE] /= MARK_GAIN
            p[block.number, "ffn_skip"][ONE] = 1 / MARK_GAIN if block.ascends else 1
