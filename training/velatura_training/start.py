"""The weights that training starts from: every head a small blur, every block near the identity."""

import math

import torch
from torch import Tensor

from . import gates, wiring
from .graph import BUILT_IN, Block, Graph
from .weights import Weights

# Each matrix is drawn with this spread, over the root of its inputs. Those that add to the skip path start small, or
# thirty blocks without a norm would overflow. `expand` is large, since the activation is nearly linear close to zero.
GAINS = {"expand": 3.0, "qkv": 0.8, "contract": 0.06, "merge": 0.25, "project": 0.2}
GAINS |= {"widen": 0.8, "narrow": 0.3, "head": 0.04}
# Heads take these in turn, as the taps of a convolution would: down, right and width, in tokens.
LOOKS = ((0, 0, 1.0), (0, 1, 0.6), (1, 0, 0.6), (0, 0, 2.0), (0, -1, 0.6), (-1, 0, 0.6), (0, 0, 0.8))


def fresh(graph: Graph = BUILT_IN) -> Weights:
    """Untrained weights, drawn from PyTorch's generator."""
    weights = Weights(graph)
    p = weights.parts()
    for (number, role), part in p.items():
        if role in GAINS:
            # An expert's result passes through `merge`, which is the small one.
            gain = 0.25 if role == "contract" and (number, "merge") in p else GAINS[role]
            part.normal_(0, gain / math.sqrt(part.shape[-2]))
        elif role not in ("prior", "offsets"):
            part.fill_(1)
    _aim_heads(weights)
    wiring.wire(weights)
    _start_as_detail(weights)
    p[graph.last, "lateral_scale"][wiring.RAMPS] = 0.05
    p[graph.last, "lateral_scale"][[wiring.CELL_COLUMN, wiring.CELL_ROW]] = 0
    p[graph.last, "deep_scale"].fill_(0.5)
    gates.start_deaf(weights)
    fix_wiring(weights)
    return weights


def fix_wiring(weights: Weights) -> None:
    """Keeps training from changing the first block but for its filter, the ramps in the second, and the gates."""
    free = weights.free_parts()
    for (number, role), part in free.items():
        if number == 0 and role not in ("prior", "offsets"):
            part.zero_()
    if weights.graph.generates:
        free[1, "contract"][0][:, wiring.RAMPS] = 0
        free[weights.graph.last, "lateral_scale"][[wiring.CELL_COLUMN, wiring.CELL_ROW]] = 0
        free[1, "ffn_skip"][wiring.RAMPS] = 0
        free[1, "qkv"][:, 64:][:, wiring.RAMPS] = 0
        gates.install(weights)


def _aim_heads(weights: Weights) -> None:
    turns = dict.fromkeys(range(weights.graph.deepest + 1), 0)
    for block in weights.graph.live:
        for table in weights.parts()[block.number, "offsets"]:
            table.copy_(_blur(*_look(block, turns[block.level])))
            turns[block.level] += 1


def _look(block: Block, turn: int) -> tuple[float, float, float]:
    return LOOKS[0] if block.level == 0 else LOOKS[turn % len(LOOKS)]


def _blur(down: float, right: float, width: float) -> Tensor:
    offset = torch.arange(-7.0, 8.0)
    distance = (offset[:, None] - down).square() + (offset - right).square()
    return (3 - distance / (2 * width**2)).clamp(min=-4.5).flatten()


def _start_as_detail(weights: Weights) -> None:
    """Has block 1 subtract the local mean from each ramp, and its readers start from each axis's sum."""
    p, ramps = weights.parts(), list(wiring.RAMPS)
    p[1, "contract"][0][:, ramps] = 0
    p[1, "qkv"][:, 64:] = torch.eye(32)
    p[1, "project"][ramps, :] = 0
    p[1, "project"][:, ramps] = 0
    p[1, "project"][ramps, ramps] = -2
    p[1, "attn_skip"][ramps] = 2
    p[1, "scales"].fill_(0.25)
    for axis in wiring.AXES:
        own = [ramp for ramp in axis.ramps if ramp in ramps]
        p[1, "expand"][0][own] = p[1, "expand"][0][own[0]] / len(own)
        for reader in (p[2, "expand"][0], p[2, "qkv"]):
            reader[own] = reader[own[0]].clone()
