"""One pass of the denoiser's blur. Its gradient is written out, since autograd's takes three times as long."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def blur(signals: Tensor, likeness: Tensor, strengths: Tensor, step: int) -> Tensor:
    """3x3 taps that lie `step` apart. A tap's weight falls with the square distance between the two likenesses.

    A pixel has two strengths, as logarithms: one as a source, and one more for keeping its own value.
    """
    given, kept = strengths.clamp(-12, 12).split(1, 1)
    blurred: Tensor = _Blur.apply(signals, likeness, given, given + kept, step)  # type: ignore[no-untyped-call]
    return blurred


def _taps(image: Tensor, step: int) -> list[Tensor]:
    """The eight outer taps' views of an image that has a border of `step`."""
    height, width = (side - 2 * step for side in image.shape[2:])
    corners = [(y * step, x * step) for y in range(3) for x in range(3) if (y, x) != (1, 1)]
    return [image[:, :, y : y + height, x : x + width] for y, x in corners]


class _Blur(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, signals: Tensor, likeness: Tensor, given: Tensor, own: Tensor, step: int) -> Tensor:
        bordered = [F.pad(image, (step,) * 4) for image in (signals, likeness, given.exp())]
        own_weight = own.exp()
        total = own_weight.clone()
        sums = signals * own_weight
        weights = []
        for other, other_likeness, other_given in zip(*(_taps(image, step) for image in bordered), strict=True):
            distance = (other_likeness - likeness).square_().sum(1, keepdim=True)
            weight = distance.clamp_(max=60).neg_().exp_().mul_(other_given)
            total += weight
            sums.addcmul_(other, weight)
            weights.append(weight)
        sums /= total
        context.step = step
        context.save_for_backward(signals, likeness, *bordered[:2], sums, total, own_weight, *weights)
        return sums

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, None]:
        signals, likeness, wide_signals, wide_likeness, result, total, own_weight, *weights = context.saved_tensors
        step = context.step
        gradient = gradient / total
        pull = (gradient * result).sum(1, keepdim=True)
        # What each pixel receives as the source of other pixels' taps.
        as_source = [torch.zeros_like(image) for image in (wide_signals, wide_likeness, wide_signals[:, :1])]
        as_centre = torch.zeros_like(likeness)
        views = [_taps(image, step) for image in (wide_signals, wide_likeness, *as_source)]
        for weight, other, other_likeness, to_signals, to_likeness, to_given in zip(weights, *views, strict=True):
            by_logarithm = (gradient * other).sum(1, keepdim=True).sub_(pull).mul_(weight)
            to_signals.addcmul_(gradient, weight)
            to_given += by_logarithm
            by_difference = (other_likeness - likeness).mul_(by_logarithm)
            to_likeness += by_difference
            as_centre += by_difference
        by_signals, by_likeness, by_given = (image[:, :, step:-step, step:-step] for image in as_source)
        by_own = ((gradient * signals).sum(1, keepdim=True) - pull) * own_weight
        return by_signals.addcmul(gradient, own_weight), 2 * (as_centre - by_likeness), by_given, by_own, None
