"""The live depths of the network, differentiable. It rounds to codes where the engines do, and sums in f32."""

import torch
from torch import Tensor

from . import blocks
from .blocks import Attention, Feed
from .scalar import code
from .weights import HEAD_GAINS, Parts, Weights, offsets_of_pairs, parts

SHIFTS = {0: (0, 0), 30: (4, 4), 1: (0, 0), 2: (4, 4), 28: (4, 0), 29: (0, 4)}
SHIFTS |= {3: (0, 0), 4: (4, 4), 26: (4, 0), 27: (0, 4)}
SKIPS_RAW = (0, 28, 30)


class Twin:
    """Lanes `[batch, y, x, 16]` in, head `[batch, y, x, 4]` out. Both axes must be multiples of 16."""

    def __init__(self, weights: Weights, fuse: bool = False) -> None:
        self.weights = weights
        self.feed, self.attend = blocks.feed, blocks.attend
        if fuse:
            from . import fused  # Triton comes only with PyTorch's CUDA builds.

            self.feed, self.attend = fused.feed, fused.attend
        device = weights.values.device
        self.spread = torch.eye(225)[offsets_of_pairs().flatten()].T.contiguous().to(device)
        self.head_gains = torch.tensor(HEAD_GAINS, device=device)
        self.always = torch.ones(1, device=device)

    def halves(self) -> Tensor:
        """The weights, rounded as a model file rounds all that are not codes."""
        return self.weights.values.half().float()

    def prior(self, p: Parts, block: int) -> Tensor:
        """`[head, query, key]`, in row-major order."""
        return p[block, "prior"] + (p[block, "offsets"] @ self.spread).view(-1, 64, 64)

    def head(self, p: Parts) -> Tensor:
        """`[32, 4]`."""
        return p[30, "head"][:, :4] * self.head_gains

    def __call__(self, lanes: Tensor, values: Tensor | None = None) -> Tensor:
        p = parts(self.halves() if values is None else values)
        p |= {(0, role): p[0, role].detach() for role in ("adapter", "expand", "contract", "ffn_skip")}
        fine = self._run(p, lanes @ p[0, "adapter"], 0)
        middle = self._run(p, _pool(fine), 1, 2)
        coarse = self._run(p, code(_pool(middle)) @ p[2, "widen"], 3, 4, 26, 27)
        middle = self._run(p, _merge(middle, p[28, "lateral_scale"], code(coarse) @ p[28, "narrow"]), 28, 29)
        fine = self._run(p, _merge(fine, p[30, "lateral_scale"], code(middle) * p[30, "deep_scale"]), 30)
        return fine @ self.head(p)

    def _run(self, p: Parts, raw: Tensor, *numbers: int) -> Tensor:
        for n in numbers:
            merge = p.get((n, "merge"), p[n, "ffn_skip"])
            f = self.feed(raw, Feed(p[n, "expand"], p[n, "contract"], merge, p[n, "ffn_skip"]), n in SKIPS_RAW)
            attention = Attention(p[n, "qkv"], self.prior(p, n), p[n, "scales"], p[n, "project"], p[n, "attn_skip"])
            raw = self.attend(f, attention, SHIFTS[n], self.weights.rounds_filter if n == 0 else self.always)
        return raw


def _cells(x: Tensor) -> Tensor:
    batch, height, width, channels = x.shape
    return x.view(batch, height // 2, 2, width // 2, 2, channels)


def _pool(raw: Tensor) -> Tensor:
    return _cells(raw).sum((2, 4)) * 0.25


def _merge(lateral: Tensor, scale: Tensor, deep: Tensor) -> Tensor:
    return torch.addcmul(deep[:, :, None, :, None], _cells(code(lateral)), scale).view_as(lateral)
