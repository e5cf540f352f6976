"""The live levels of the network, differentiable. It rounds to FP8 wherever the engines do, and sums in f32."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad, softshrink

from . import blocks, wiring
from .blocks import Attention, Feed, times
from .graph import Block, Parts
from .scalar import code
from .tempering import tempered
from .weights import Weights, offsets_of_pairs

# FP8 saturates at 448, and gradients do not notice. Training pulls back what exceeds these: between levels, and
# after any block, which it looks at in every third picture.
ROOMY, TIGHT = 64.0, 192.0


class Result(NamedTuple):
    """The head, `[batch, y, x, 4]`, and how far the activations exceed `ROOMY` and `TIGHT`."""

    head: Tensor
    excess: Tensor


class Twin:
    """Takes lanes, `[batch, y, x, 16]`, with both axes multiples of 32. Make it anew once the filter settles."""

    def __init__(self, weights: Weights, fuse: bool = False) -> None:
        self.weights, self.graph = weights, weights.graph
        self.feed, self.attend, self.code, self.kind = blocks.feed, blocks.attend, code, torch.float32
        if fuse:
            from . import fused  # Triton comes only with PyTorch's CUDA builds.

            self.feed, self.attend, self.code, self.kind = fused.feed, fused.attend, fused.code, torch.half
        device = weights.values.device
        self.spread = torch.eye(225)[offsets_of_pairs().flatten()].T.contiguous().to(device)
        self.head_gains = torch.tensor(self.graph.head_gains, device=device)
        self.always = torch.ones(1, device=device)
        self.learns_filter = not weights.rounds_filter
        self.places = wiring.places().to(device, self.kind)

    def halves(self) -> Tensor:
        """The weights, rounded as a model file rounds all that are not FP8."""
        return self.weights.values.half().float()

    def stored(self, values: Tensor) -> Parts:
        """The parameters as a model file has them: each prior whole and in row-major order, and the head `[32, 4]`."""
        p, live = self.graph.parts(values), self.graph.live
        tables, offsets = (torch.cat([p.pop((b.number, role)) for b in live]) for role in ("prior", "offsets"))
        priors = (tables + (offsets @ self.spread).view_as(tables)).split([block.heads for block in live])
        p |= {(block.number, "prior"): prior for block, prior in zip(live, priors, strict=True)}
        p[self.graph.last, "head"] = p[self.graph.last, "head"][:, :4] * self.head_gains
        return p

    def __call__(self, lanes: Tensor, values: Tensor | None = None) -> Result:
        p = self.stored(self.halves() if values is None else values)
        laterals = [self._first(p, lanes)]
        raw, excesses = _pool(laterals[0]), []
        for block in self.graph.live[1:]:
            changes_level = block.level < self.graph.deepest
            if block.ascends and changes_level:
                excesses.append(_excess(raw, ROOMY))
                raw = self._ascend(p, block, laterals.pop(), self.code(raw))
            raw = self._run(p, block, raw)
            if block.number % 2 == 0:
                raw = tempered(raw)
            if block.level:
                excesses.append(_excess(raw[::3], TIGHT))
            if block.descends and changes_level:
                excesses.append(_excess(raw, ROOMY))
                laterals.append(raw)
                raw = times(self.code(_pool(raw)), p[block.number, "widen"])
        head = times(raw, pad(p[self.graph.last, "head"], (0, 4)))
        return Result(head[..., :4].float(), torch.stack(excesses).sum())

    def _first(self, p: Parts, lanes: Tensor) -> Tensor:
        learned = {(0, "prior")} if self.learns_filter else set()
        p = {key: part if key in learned else part.detach() for key, part in p.items() if key[0] == 0}
        raw = self._run(p, self.graph.live[0], lanes.to(self.kind) @ p[0, "adapter"].to(self.kind))
        if self.learns_filter and self.graph.generates:
            raw = raw + self.places.repeat(raw.shape[1] // 4, raw.shape[2] // 4, 1)
        return raw

    def _ascend(self, p: Parts, block: Block, lateral: Tensor, deep: Tensor) -> Tensor:
        if block.level == 0:
            deep = times(deep, p[block.number, "deep_scale"].diag())
        else:
            deep = times(deep, p[block.number, "narrow"])
        scaled = times(self.code(lateral), p[block.number, "lateral_scale"].diag())
        return torch.add(_cells(scaled), deep[:, :, None, :, None]).view_as(lateral)

    def _run(self, p: Parts, block: Block, raw: Tensor) -> Tensor:
        n = block.number
        skips_raw = block.level == 0 or (block.level == 1 and block.ascends)
        merge = p.get((n, "merge"), p[n, "ffn_skip"])
        f = self.feed(raw, Feed(p[n, "expand"], p[n, "contract"], merge, p[n, "ffn_skip"]), skips_raw)
        attention = Attention(p[n, "qkv"], p[n, "prior"], p[n, "scales"], p[n, "project"], p[n, "attn_skip"])
        return self.attend(f, attention, block.shift, self.weights.rounds_filter if n == 0 else self.always)


def _excess(x: Tensor, bound: float) -> Tensor:
    return softshrink(x, bound).abs().mean(dtype=torch.float32)


def _cells(x: Tensor) -> Tensor:
    batch, height, width, channels = x.shape
    return x.view(batch, height // 2, 2, width // 2, 2, channels)


def _pool(raw: Tensor) -> Tensor:
    return _cells(raw).mean((2, 4))
