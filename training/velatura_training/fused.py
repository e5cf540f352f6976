"""The functions of blocks.py, run by the Triton kernels. Gradients pass through halves, so the loss must be scaled."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from . import kernels
from .blocks import Attention, Feed

# Takes the kernel's tensor arguments, and whether to run backward.
Launch = Callable[[Sequence[Tensor], bool], None]


def feed(raw: Tensor, weights: Feed, skips_raw: bool) -> Tensor:
    """See `blocks.feed`."""
    channels = raw.shape[-1]
    tokens = raw.numel() // channels

    def launch(tensors: Sequence[Tensor], backward: bool) -> None:
        tile, warps = (4096 // channels, 8) if backward else (64, 4)
        grid = _grid(raw, -(-tokens // tile), 1 if backward else 4)
        kernels.feed[grid](*tensors, tokens, int(skips_raw), channels, tile, backward, num_warps=warps, num_stages=2)

    return _apply(launch, raw, weights)


def attend(f: Tensor, weights: Attention, shift: tuple[int, int], rounds: Tensor) -> Tensor:
    """See `blocks.attend`."""
    batch, height, width, channels = f.shape

    def launch(tensors: Sequence[Tensor], backward: bool) -> None:
        grid = _grid(f, batch * (height // 8 + 1) * (width // 8 + 1), 2 if backward else 4)
        kernels.attend[grid](*tensors, rounds, batch, height, width, *shift, channels, backward, num_stages=1)

    return _apply(launch, f, weights)


def _grid(x: Tensor, jobs: int, per_multiprocessor: int) -> tuple[int, int]:
    shares = x.shape[-1] // 32
    multiprocessors = torch.cuda.get_device_properties(x.device).multi_processor_count if x.is_cuda else 2
    return min(jobs, multiprocessors * per_multiprocessor // shares), shares


def _apply(launch: Launch, x: Tensor, weights: Sequence[Tensor]) -> Tensor:
    run: Callable[..., Tensor] = _Kernel.apply
    return run(launch, x.contiguous(), *weights)


def _run(launch: Launch, tensors: Sequence[Tensor], backward: bool) -> Tensor:
    x = tensors[0]
    shares = x.new_empty(x.shape[-1] // 32, *x.shape)
    launch([*tensors, shares], backward)
    return shares[0] if len(shares) == 1 else shares.sum(0)


class _Kernel(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, launch: Launch, x: Tensor, *weights: Tensor) -> Tensor:
        ctx.launch = launch
        ctx.save_for_backward(x, *weights)
        return _run(launch, [x, *weights, *weights, x], False)

    @staticmethod
    def backward(ctx: Any, *d_results: Tensor) -> tuple[Tensor | None, ...]:
        x, *weights = ctx.saved_tensors
        zeros = x.new_zeros(len(weights), max(max(weight.numel() for weight in weights), 4))
        gradients = [row[: weight.numel()].view_as(weight) for row, weight in zip(zeros, weights, strict=True)]
        return None, _run(ctx.launch, [x, *weights, *gradients, d_results[0].contiguous()], True), *gradients
