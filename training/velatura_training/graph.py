"""Which blocks a model has, which of them are trained, and the shapes of their parameters."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from torch import Tensor

GLOBAL_BLOCKS = 8
# The origin of the window grid, by the number of blocks that have run at the same level.
SHIFTS = ((0, 0), (4, 4), (4, 0), (0, 4))
CODE_ROLES = ("expand", "contract", "merge", "qkv", "project", "widen", "narrow")

# Parameters by block number and role.
Parts = dict[tuple[int, str], Tensor]


class Block(NamedTuple):
    """A numbered block, and its place in the U-net."""

    number: int
    level: int
    shift: tuple[int, int]
    # Whether it is the last of its level on the way down, and whether it is the first on the way up.
    descends: bool
    ascends: bool

    @property
    def channels(self) -> int:
        """32 at levels 0 and 1, and twice as many at each level below."""
        return 32 << max(0, self.level - 1)

    @property
    def heads(self) -> int:
        """Also the number of experts."""
        return self.channels // 32


@dataclass(frozen=True)
class Graph:
    """A topology, of which the levels from 0 to `deepest` are live. The others hold zeros, and engines skip them."""

    name: str
    # The blocks that each of levels 1 to 5 runs, on the way down and again on the way up.
    counts: tuple[int, int, int, int, int]
    deepest: int
    # The largest weight that history can get.
    blend_scale: float
    # The head is trained as a square matrix whose first four columns count, those of colour at this size.
    colour_gain: float
    # Whether the first block reads the noise, and marks each pixel's place in its cell of 2 by 2.
    generates: bool

    @cached_property
    def blocks(self) -> list[Block]:
        """Every block, dead ones too. Level 5's merge has a number of its own, and no window."""
        counts = dict(enumerate((1, *self.counts)))
        blocks: list[Block] = []
        for level, count in counts.items():
            blocks += [Block(len(blocks) + i, level, SHIFTS[i % 4], i == count - 1, False) for i in range(count)]
        blocks += [Block(len(blocks) + i, 6, SHIFTS[0], False, False) for i in range(GLOBAL_BLOCKS)]
        blocks.append(Block(len(blocks), 5, SHIFTS[0], False, True))
        for level, count in reversed(counts.items()):
            for i in range(count):
                blocks.append(Block(len(blocks), level, SHIFTS[(count + i) % 4], False, i == 0 and level < 5))
        return blocks

    @cached_property
    def live(self) -> list[Block]:
        """The blocks that are trained, in the order in which they run."""
        return [block for block in self.blocks if block.level <= self.deepest]

    @property
    def last(self) -> int:
        """The number of the block that holds the head."""
        return self.blocks[-1].number

    @property
    def head_gains(self) -> tuple[float, float, float, float]:
        """What each of the head's columns is multiplied by when it is stored."""
        return self.colour_gain, self.colour_gain, self.colour_gain, 1.0

    @cached_property
    def shapes(self) -> dict[tuple[int, str], tuple[int, ...]]:
        """Every trained parameter. Checkpoints depend on this order."""
        shapes: dict[tuple[int, str], tuple[int, ...]] = {}
        for block in self.live:
            c, heads = block.channels, block.heads
            own = {"expand": (heads, c, 128), "contract": (heads, 128, 32), "qkv": (c, 3 * c), "project": (c, c)}
            own |= {"merge": (c, c)} if heads > 1 else {}
            # A prior is the sum of a free table and one that depends only on the offset between two tokens.
            own |= {"prior": (heads, 64, 64), "offsets": (heads, 225), "scales": (heads,)}
            own |= {"ffn_skip": (c,), "attn_skip": (c,)}
            shapes |= {(block.number, role): shape for role, shape in own.items()}
        between = [block for block in self.live if 0 < block.level < self.deepest]
        shapes[0, "adapter"] = (16, 32)
        shapes |= {(b.number, "widen"): (b.channels, 2 * b.channels) for b in between if b.descends}
        shapes |= {(b.number, "narrow"): (2 * b.channels, b.channels) for b in between if b.ascends}
        shapes[self.last, "head"] = (32, 32)
        shapes |= {(b.number, "lateral_scale"): (b.channels,) for b in between if b.ascends}
        shapes |= {(self.last, "lateral_scale"): (32,), (self.last, "deep_scale"): (32,)}
        # The kernels want aligned matrices, so odd sizes go last.
        return dict(sorted(shapes.items(), key=lambda item: item[0][1] in ("offsets", "scales")))

    @cached_property
    def sizes(self) -> list[int]:
        """The number of values in each of `shapes`."""
        return [math.prod(shape) for shape in self.shapes.values()]

    def parts(self, vector: Tensor) -> Parts:
        """Views of a vector of all parameters."""
        pieces = zip(self.shapes.items(), vector.split(self.sizes), strict=True)
        return {key: piece.view(shape) for (key, shape), piece in pieces}


BUILT_IN = Graph("built-in", (4, 4, 6, 8, 8), deepest=3, blend_scale=0.9375, colour_gain=1 / 2, generates=True)
BUILT_IN_1 = Graph("built-in-1", (2, 2, 2, 2, 2), deepest=2, blend_scale=0.75, colour_gain=1 / 16, generates=False)
GRAPHS = (BUILT_IN, BUILT_IN_1)
