"""The first block, which is built by hand: it turns the lanes into channels that survive rounding to FP8.

**Colour.** FP8 has three fraction bits, so one channel holds a colour to about 8 levels of 255. Here each colour axis
is cut into ramps, which add up to it. All but one are saturated, and so exact; the other spans a few levels. Attention
takes their local mean, and the projection subtracts that from the unrounded pixel, which leaves fine detail.

**Place.** The last block gets one vector from below for each cell of 2 by 2 pixels, and can tell four pixels apart only
if it knows which is which. No lane says so. But attention's weights are rounded, so a row need not add up to 1: each
place in a cell gets its own sum, and the local mean of a constant then rounds down or not, by place. Two of the four
places have a choice of two sums, which marks the cells of the next level in the same way.

Only the weights of the local mean are learned.
"""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor

from .graph import Parts
from .scalar import nearest_code, window_exp, window_log
from .weights import Weights, offsets_of_pairs

# The channels that leave the first block.
ONE, TONE, STRUCTURE, MISMATCH, COLUMN, ROW = range(6)
NOISE, DEEP_NOISE = 6, 7
HISTORY, DETAIL = range(8, 11), range(11, 14)
RAMPS = range(14, 30)
CELL_COLUMN, CELL_ROW = 30, 31
MARKED = (COLUMN, ROW, CELL_COLUMN, CELL_ROW)
# On the way in, two of those hold what auto mask moves to other lanes.
AUTO_STRUCTURE, AUTO = MISMATCH, COLUMN
# And two hold structure so large that it saturates at 1, without auto mask and with it.
CAPPED, AUTO_CAPPED = ROW, DEEP_NOISE
# The constant is larger inside the block, so that no weight exceeds `weights.LARGEST_WEIGHT`.
ONE_ENTERING, ONE_FED = 16.0, 8.0


class Axis(NamedTuple):
    """A colour axis, which runs from -0.5 to 0.5."""

    weights: tuple[float, float, float]
    ramps: tuple[int, ...]
    # Of its detail, and of the history's difference from it.
    gain: float


AXES = (
    Axis((0.25, 0.5, 0.25), tuple(range(14, 22)), 24.0),
    Axis((0.5, 0.0, -0.5), tuple(range(22, 27)), 32.0),
    # Few colours reach these two outer ramps, so they serve the local mean and then make room.
    Axis((-0.25, 0.5, -0.25), (CELL_COLUMN, 27, 28, 29, CELL_ROW), 32.0),
)
# A saturated ramp: after the feed-forward part, as attention's value, and on leaving. The second is the one FP8
# fraction that no row sum rounds down, and the first is larger by what the row sums take away.
RAMP_FED, RAMP_VALUE, RAMP_LEAVING = 37.625, 36.0, 1.125
RAMP_WEIGHTS = (40 / 512, 3 / 512)

# The kind of each place in a tile of 4 by 4 pixels. Its row of attention's weights adds up to (248 - kind) / 256.
KINDS = ((0, 2, 1, 2), (3, 4, 3, 4), (0, 2, 1, 2), (3, 5, 3, 5))
# Constants, and the step by which the local mean of each rounds down, from kinds 1, 2, 3, 4 and 5 on.
MARKERS = ((1.0, 1 / 16), (1.75, 1 / 8), (1.5, 1 / 8), (1.375, 1 / 8), (1.25, 1 / 8))
# What each kind puts in the channels MARKED. The last two are meant to be pooled.
MARKS = torch.tensor(
    [[-0.5, -0.5, -2, 0], [-0.5, -0.5, 2, 0], [0.5, -0.5, 0, 0], [-0.5, 0.5, 0, 0], [0.5, 0.5, 0, -2], [0.5, 0.5, 0, 2]]
)
# The weights of the other keys round to zero, and take up the rest of the row.
TAPS = 24


def strength(control: Tensor) -> Tensor:
    """What the first block makes of a control: 0 at 0, 1 at 1, 2 from 4 up, and -2/3 from -2 down."""
    return (control.clamp(0, 1) + 2 * (control / 4).clamp(0, 1) - (-control / 2).clamp(0, 1)) / 1.5


class _Hidden:
    """Hands out the first block's hidden units."""

    def __init__(self, p: Parts) -> None:
        self.expand, self.contract, self.used = p[0, "expand"][0], p[0, "contract"][0], 0

    def add(self, source: int, slope: float, target: int, weight: float) -> None:
        """A unit saturates at the largest FP8 value, which makes a ramp that levels off exactly."""
        self.add_mixing({source: slope}, {target: weight})

    def add_mixing(self, slopes: dict[int, float], weights: dict[int, float]) -> None:
        """A unit that reads and writes several channels."""
        for source, slope in slopes.items():
            self.expand[source, self.used] = slope
        for target, weight in weights.items():
            self.contract[self.used, target] = weight
        self.used += 1


def wire(weights: Weights) -> None:
    """Sets the first block, all but its prior."""
    p = weights.parts()
    for role in ("adapter", "expand", "contract", "ffn_skip", "qkv", "scales", "project", "attn_skip"):
        p[0, role].fill_(1 if role.endswith("skip") else 0)
    hidden = _Hidden(p)
    _wire_controls(p, hidden)
    _wire_colours(p, hidden)
    _wire_places(p)
    _wire_noise(p, hidden)


def _wire_controls(p: Parts, hidden: _Hidden) -> None:
    adapter = p[0, "adapter"]
    adapter[3, ONE], p[0, "ffn_skip"][ONE], p[0, "attn_skip"][ONE] = ONE_ENTERING, ONE_FED / ONE_ENTERING, 1 / ONE_FED
    adapter[11, TONE] = adapter[12, STRUCTURE] = adapter[14, AUTO_STRUCTURE] = 32
    adapter[13, AUTO] = adapter[3, AUTO] = 128
    p[0, "ffn_skip"][[TONE, STRUCTURE, AUTO_STRUCTURE, AUTO]] = 0
    for source, target in ((TONE, TONE), (STRUCTURE, STRUCTURE), (AUTO_STRUCTURE, STRUCTURE)):
        for slope, weight in ((8, 1), (2, 2), (-4, -1)):
            hidden.add(source, slope, target, weight / 512)
    # Of lanes 12 and 14, the one without structure holds -1 with auto mask off, and 1 with it on. These cancel it.
    for source, slope, weight in ((ONE, 8, 1), (AUTO, 8, -2), (AUTO, -8, -2)):
        hidden.add(source, slope, STRUCTURE, weight / 512)


def _wire_noise(p: Parts, hidden: _Hidden) -> None:
    """Noise passes whole from structure 1 up, and none below 0.75, so a faithful picture ignores the seed."""
    adapter = p[0, "adapter"]
    adapter[0, NOISE] = 0.5
    adapter[12, CAPPED] = adapter[14, AUTO_CAPPED] = 448
    p[0, "ffn_skip"][[NOISE, DEEP_NOISE, CAPPED]] = 0
    for opening in ({CAPPED: 1 / 8, AUTO: -0.5}, {AUTO_CAPPED: 1 / 8}):
        for sign in (1, -1):
            hidden.add_mixing(
                {NOISE: sign * 8, ONE: -56 / ONE_ENTERING} | opening, {NOISE: sign / 16, DEEP_NOISE: sign / 8}
            )


def _wire_colours(p: Parts, hidden: _Hidden) -> None:
    adapter, values = p[0, "adapter"], p[0, "qkv"][:, 64:]
    for axis, history, detail in zip(AXES, HISTORY, DETAIL, strict=True):
        # The lanes hold an eighth of the colour.
        colour = 8 * torch.tensor(axis.weights)
        adapter[4:7, history], adapter[7:10, history] = -axis.gain * colour, axis.gain * colour
        p[0, "ffn_skip"][history] = 0.5

        reach = 0.5 / len(axis.ramps)
        share = nearest_code(torch.tensor(axis.gain * reach / RAMP_VALUE))
        adapter[4:7, detail] = colour * share * RAMP_VALUE / reach
        for step, ramp in enumerate(axis.ramps):
            # A slope of 1.125 makes the activation double its input exactly, so the ramp saturates at 224.
            adapter[4:7, ramp], adapter[3, ramp] = 224 / reach * colour, 224 * (len(axis.ramps) - 1 - 2 * step)
            for sign, weight in itertools.product((1, -1), RAMP_WEIGHTS):
                hidden.add(ramp, sign * 1.125, ramp, sign * weight)
            p[0, "ffn_skip"][ramp] = 0
            values[ramp, ramp] = 1
            p[0, "project"][ramp, detail] = -share
        for sign in (1, -1):
            hidden.add(history, sign * 8, MISMATCH, 1 / 32)
    p[0, "attn_skip"][RAMPS] = RAMP_LEAVING / RAMP_FED


def _wire_places(p: Parts) -> None:
    values, project, marked = p[0, "qkv"][:, 64:], p[0, "project"], list(MARKED)
    p[0, "attn_skip"][marked] = 0
    missing = MARKS[0].clone()
    for marker, (constant, step) in enumerate(MARKERS):
        values[ONE, marker], project[marker, marked] = constant, (MARKS[marker] - MARKS[marker + 1]) / step / ONE_FED
        missing -= constant * ONE_FED * project[marker, marked]
    # This constant never rounds down. One FP8 weight is too coarse to make up the rest with it, so it takes three.
    for steady in range(len(MARKERS), len(MARKERS) + 3):
        values[ONE, steady], project[steady, marked] = 1.125, nearest_code(missing / 1.125 / ONE_FED)
        missing -= 1.125 * ONE_FED * project[steady, marked]


def places() -> Tensor:
    """`[4, 4, 32]`: what the row sums will add to the first block's result, once its filter is rounded."""
    added = torch.zeros(4, 4, 32)
    added[..., list(MARKED)] = MARKS[torch.tensor(KINDS)] - MARKS[0]
    return added


def settle_filter(weights: Weights) -> None:
    """Fixes the local mean's weights at FP8 values with exactly the wanted sums, or flat areas would show a grid."""
    p = weights.parts()
    e = window_exp(p[0, "prior"][0].cpu() + p[0, "offsets"][0].cpu()[offsets_of_pairs()])
    wanted, order = (e / e.sum(1, keepdim=True)).sort(descending=True)
    sums = (248 - torch.tensor(KINDS)).repeat(2, 2).flatten() / 256 if weights.graph.generates else torch.ones(64)
    taps, left = torch.zeros(64, 64), sums.clone()
    for rank in range(TAPS):
        tap = nearest_code(left * wanted[:, rank] / wanted[:, rank:TAPS].sum(1))
        # A tap is a whole number of 256ths, and rounds down where it would exceed what is left.
        tap = ((256 * tap).round() / 256).clamp(min=1 / 256)
        taps[:, rank] = torch.where(tap <= left, tap, _code_below(left))
        left -= taps[:, rank]
    taps[:, TAPS:] = (1 - sums[:, None]).clamp(max=1 / 28) / (64 - TAPS)
    p[0, "prior"].copy_(window_log(8 * torch.zeros(64, 64).scatter(1, order, taps)))
    p[0, "offsets"].zero_()
    weights.fix_filter()


def _code_below(x: Tensor) -> Tensor:
    """The largest value of four significant bits that does not exceed `x`."""
    fraction, exponent = torch.frexp(x)
    return torch.ldexp((16 * fraction).floor() / 16, exponent)
