"""The first block, which is built by hand: it turns the lanes into channels that survive rounding to codes.

A code has three fraction bits, so one channel holds a colour to about 8 levels of 255. Here sixteen channels hold luma
at staggered gains, attention takes their local mean, and the projection subtracts it from the unrounded pixel. That
leaves fine detail, good to a fraction of a level. Only the weights of the local mean are learned.
"""

import torch
from torch import Tensor

from .scalar import nearest_code, window_exp, window_log
from .weights import Parts, Weights, offsets_of_pairs, parts

# The channels that enter the first block. Its result has each control's strength in TONE and STRUCTURE.
ONE, TONE, STRUCTURE, AUTO_STRUCTURE, AUTO = range(5)
HISTORY = range(5, 8)
COLOURS = (range(8, 24), range(24, 28), range(28, 32))
# The channels of each colour axis that end as detail. The others stay as they are.
DETAILS = (range(8, 24, 4), range(24, 28, 2), range(28, 32, 2))
AXES = torch.tensor([[0.25, 0.5, 0.25], [0.5, 0.0, -0.5], [-0.25, 0.5, -0.25]])
COLOUR_GAINS = (4.0, 8.0, 8.0)
DETAIL_GAIN = 24.0


def strength(control: Tensor) -> Tensor:
    """What the first block makes of a control: 0 at 0, 1 at 1, 2 from 4 up, and -2/3 from -2 down."""
    return (control.clamp(0, 1) + 2 * (control / 4).clamp(0, 1) - (-control / 2).clamp(0, 1)) / 1.5


def wire(weights: Weights) -> None:
    """Sets the first block, all but its prior, and fixes it."""
    p, free = parts(weights.values), parts(weights.free)
    for role in ("adapter", "expand", "contract", "ffn_skip", "qkv", "scales", "project", "attn_skip"):
        p[0, role].fill_(1 if role.endswith("skip") else 0)
        free[0, role].zero_()
    p[0, "qkv"][:, 64:] = torch.eye(32)
    _wire_controls(p)
    _wire_colours(p)


def _wire_controls(p: Parts) -> None:
    """Hidden units saturate at the largest code, which makes ramps that level off exactly."""
    adapter = p[0, "adapter"]
    adapter[3, ONE] = 1
    adapter[11, TONE] = adapter[12, STRUCTURE] = adapter[14, AUTO_STRUCTURE] = 8
    adapter[13, AUTO] = adapter[3, AUTO] = 32
    p[0, "ffn_skip"][TONE : AUTO + 1] = 0

    ramps = ((32, 1), (8, 2), (-16, -1))
    routes = ((TONE, TONE), (STRUCTURE, STRUCTURE), (AUTO_STRUCTURE, STRUCTURE))
    units = [(source, slope, target, weight) for source, target in routes for slope, weight in ramps]
    # Of lanes 12 and 14, the one without structure holds -1 with auto mask off, and 1 with it on. These cancel it.
    units += [(ONE, 128, STRUCTURE, 1), (AUTO, 32, STRUCTURE, -2), (AUTO, -32, STRUCTURE, -2)]
    for unit, (source, slope, target, weight) in enumerate(units):
        p[0, "expand"][0, source, unit] = slope
        p[0, "contract"][0, unit, target] = weight / 512


def _wire_colours(p: Parts) -> None:
    adapter, project, skip = p[0, "adapter"], p[0, "project"], p[0, "attn_skip"]
    for axis, history, channels, details, gain in zip(AXES, HISTORY, COLOURS, DETAILS, COLOUR_GAINS, strict=True):
        adapter[4:7, history], adapter[7:10, history] = -64 * axis, 64 * axis
        gains = (gain * 2 ** (torch.arange(len(channels)) / len(channels))).half().float()
        adapter[4:7, channels] = 8 * axis[:, None] * gains
        skip[channels] = 0.5
        for channel in details:
            own = gains[channels.index(channel)]
            shares = nearest_code(DETAIL_GAIN * own / gain / len(channels) / gains)
            project[channels, channel] = -shares
            skip[channel] = shares @ gains / own


def settle_filter(weights: Weights) -> None:
    """Fixes the local mean's weights at codes that add up to exactly 1, or flat areas would show the window grid."""
    p = parts(weights.values)
    e = window_exp(p[0, "prior"][0].cpu() + p[0, "offsets"][0].cpu()[offsets_of_pairs()])
    wanted, order = (e / e.sum(1, keepdim=True)).sort(descending=True)
    taps, left = torch.zeros(64, 64), torch.ones(64)
    for rank in range(64):
        tap = nearest_code(left * wanted[:, rank] / wanted[:, rank:].sum(1))
        taps[:, rank] = torch.minimum(left, tap.clamp(min=2**-9))
        left -= taps[:, rank]
    taps = torch.zeros(64, 64).scatter(1, order, taps)
    p[0, "prior"].copy_(window_log(8 * taps))
    p[0, "offsets"].zero_()
    weights.fix_filter()
