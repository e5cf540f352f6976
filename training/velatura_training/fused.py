"""The functions of blocks.py, run by the Triton kernels. Gradients pass through halves, so the loss must be scaled."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from . import kernels
from .blocks import Attention, Feed, summed_products

# Takes the kernel's tensor arguments, and whether to run backward.
Launch = Callable[[Sequence[Tensor], bool], None]


class Shape(NamedTuple):
    """How a kernel is launched."""

    tokens: int
    warps: int
    # Programs for each multiprocessor.
    resident: int


# By kernel, and whether it runs backward. Triton 3.6 miscompiles some other shapes for Hopper, without a word, so run
# the tests on the GPU after any change.
SHAPES = {
    ("feed", False): Shape(64, 4, 4),
    ("feed", True): Shape(128, 8, 1),
    ("attend", False): Shape(64, 4, 4),
    ("attend", True): Shape(64, 4, 2),
    ("experts", False): Shape(64, 4, 3),
    ("experts", True): Shape(64, 4, 2),
    ("heads", False): Shape(64, 4, 4),
    ("heads", True): Shape(64, 4, 2),
}


def code(x: Tensor) -> Tensor:
    """See `scalar.code`."""
    return _apply(_Code, x.contiguous())


def feed(raw: Tensor, weights: Feed, skips_raw: bool) -> Tensor:
    """See `blocks.feed`."""
    count, tokens = len(weights.expand), raw[..., 0].numel()
    name, last = ("feed", int(skips_raw)) if count == 1 else ("experts", count)

    def launch(tensors: Sequence[Tensor], backward: bool) -> None:
        shape = SHAPES[name, backward]
        grid = _grid(raw, -(-tokens // shape.tokens), shape)
        getattr(kernels, name)[grid](
            *tensors, tokens, last, shape.tokens, backward, num_warps=shape.warps, num_stages=2
        )

    if count == 1:
        return _apply(_Narrow, launch, raw.contiguous(), weights.expand, weights.contract, weights.skip)
    into, back = weights.expand.transpose(0, 1).flatten(1), torch.cat([weights.merge, weights.skip.diag()])
    return _apply(_Wide, launch, raw.contiguous(), into, back, weights.contract)


def attend(f: Tensor, weights: Attention, shift: tuple[int, int], rounds: Tensor) -> Tensor:
    """See `blocks.attend`."""
    (batch, height, width, _), count = f.shape, len(weights.scales)
    windows = batch * -(-(height + shift[1]) // 8) * -(-(width + shift[0]) // 8)
    place = (windows, height, width, *shift)
    name, rest = ("attend", (rounds, *place)) if count == 1 else ("heads", (*place, count))

    def launch(tensors: Sequence[Tensor], backward: bool) -> None:
        shape = SHAPES[name, backward]
        getattr(kernels, name)[_grid(f, windows, shape)](*tensors, *rest, backward, num_warps=shape.warps, num_stages=1)

    if count == 1:
        return _apply(_Narrow, launch, f.contiguous(), *weights)
    back = torch.cat([weights.project, weights.skip.diag()])
    return _apply(_Wide, launch, f.contiguous(), weights.qkv, back, weights.prior, weights.scales)


def _grid(x: Tensor, jobs: int, shape: Shape) -> tuple[int, int]:
    count = x.shape[-1] // 32
    multiprocessors = torch.cuda.get_device_properties(x.device).multi_processor_count if x.is_cuda else 4
    return min(jobs, multiprocessors * shape.resident // count), count


def _apply(function: type[torch.autograd.Function], *arguments: object) -> Tensor:
    run: Callable[..., Tensor] = function.apply
    return run(*arguments)


def _round_into(out: Tensor, x: Tensor) -> Tensor:
    channels, tokens = x.shape[-1], x[..., 0].numel()
    tile = 2048 // channels
    kernels.code[-(-tokens // tile),](x, out, tokens, channels, out.stride(-2), tile)
    return out


def _zeros_like(weights: Sequence[Tensor]) -> list[Tensor]:
    """One launch clears them all."""
    zeros = weights[0].new_zeros(len(weights), max(weight.numel() for weight in weights))
    return [row[: weight.numel()].view_as(weight) for row, weight in zip(zeros, weights, strict=True)]


class _Code(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        return _round_into(torch.empty_like(x), x)

    @staticmethod
    def backward(ctx: Any, *d_results: Tensor) -> Tensor:
        return d_results[0]


class _Narrow(torch.autograd.Function):
    """Half a block of 32 channels, which is one kernel each way."""

    @staticmethod
    def forward(ctx: Any, launch: Launch, x: Tensor, *weights: Tensor) -> Tensor:
        ctx.launch, out = launch, torch.empty_like(x)
        ctx.save_for_backward(x, *weights)
        launch([x, *weights, *weights, x, out], False)
        return out

    @staticmethod
    def backward(ctx: Any, *d_results: Tensor) -> tuple[Tensor | None, ...]:
        x, *weights = ctx.saved_tensors
        dx, gradients = torch.empty_like(x), _zeros_like(weights)
        ctx.launch([x, *weights, *gradients, d_results[0].contiguous(), dx], True)
        return None, dx, *gradients


class _Wide(torch.autograd.Function):
    """Half a wider block: a product with `into`, a kernel, and a product of its result and the input with `back`."""

    @staticmethod
    def forward(ctx: Any, launch: Launch, raw: Tensor, into: Tensor, back: Tensor, *weights: Tensor) -> Tensor:
        channels, into, back = raw.shape[-1], into.half(), back.half()
        both = raw.new_empty(raw.numel() // channels, 2 * channels)
        z = _round_into(both[:, channels:], raw) @ into
        launch([z, z, both, *weights, *weights], False)
        ctx.launch = launch
        ctx.save_for_backward(both, z, into, back, *weights)
        return (both @ back).view_as(raw)

    @staticmethod
    def backward(ctx: Any, *d_results: Tensor) -> tuple[Tensor | None, ...]:
        both, z, into, back, *weights = ctx.saved_tensors
        batch, channels = len(d_results[0]), len(into)
        dy = d_results[0].reshape(-1, channels)
        d_both, dz, gradients = dy @ back.T, torch.empty_like(z), _zeros_like(weights)
        ctx.launch([z, dz, d_both, *weights, *gradients], True)
        dx = torch.addmm(d_both[:, channels:], dz, into.T).view(d_results[0].shape)
        return None, dx, summed_products(both[:, channels:], dz, batch), summed_products(both, dy, batch), *gradients
