"""Keeps any one picture from ruling a step.

The gradients of pictures differ in length a hundredfold, since some find the network where it is very sensitive. Left
alone, one picture in twenty makes two thirds of a step's noise.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# A gradient may be this many times as long as that of the picture a quarter of the way down from the longest.
# Less than this makes enlargements softer, since the long gradients are those of sharp edges.
MOST = 4.0


def tempered(activations: Tensor) -> Tensor:
    """The same values. The gradient that passes back is clipped, picture by picture."""
    run: Callable[..., Tensor] = _Tempered.apply
    return run(activations)


class _Tempered(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, activations: Tensor) -> Tensor:
        return activations.view_as(activations)

    @staticmethod
    def backward(ctx: Any, *d_results: Tensor) -> Tensor:
        (gradient,) = d_results
        # One sum for each picture would leave most of a GPU idle.
        of_rows = torch.linalg.vector_norm(gradient, dim=(2, 3), dtype=torch.float32)
        lengths = torch.linalg.vector_norm(of_rows, dim=1)
        longest = MOST * lengths.sort().values[3 * len(lengths) // 4]
        shares = torch.where(lengths > longest, longest / lengths, 1)
        return gradient * shares.to(gradient.dtype).view(-1, 1, 1, 1)
