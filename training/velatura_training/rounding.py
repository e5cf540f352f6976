"""Rounds trained matrices to FP8 so that their products change least (GPTQ; Frantar et al., 2022).

A matrix's inputs are much alike. So it is rounded a row at a time, and the later rows make up for each one's error.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from . import frame
from .batches import FRAMES, Batches
from .graph import CODE_ROLES
from .twin import Twin
from .weights import Weights, nearest_weight

SAMPLED_BATCHES = 4
# Added to the diagonal of the inputs' moments, relative to its mean, so that no row leans on a faint likeness.
DAMPING = 1e-3
# History is taken to have restored this share of the frame before.
RESTORED = 0.4


def samples(batches: Batches) -> Iterator[Tensor]:
    """Lanes as training has them."""
    clips, middle = batches.layout.clips, FRAMES // 2
    for index in range(SAMPLED_BATCHES):
        run = next(batches.runs(natural=index % 2 == 0))
        before, now = run.at(middle - 1), run.at(middle)
        restored = torch.lerp(before.colour[clips], before.target[clips], RESTORED)
        history, on_screen = frame.fetch(restored, now.motion)
        yield now.lanes(history, on_screen * now.trust)


@torch.no_grad()
def settle(weights: Weights, lanes: Iterable[Tensor]) -> None:
    """Rounds every code matrix for good, to suit the inputs that it gets from `lanes`."""
    matrices: list[tuple[Tensor, Tensor]] = []
    free_parts = weights.free_parts()
    for (number, role), part in weights.parts().items():
        if role in CODE_ROLES and free_parts[number, role].any():
            # Each expert has a matrix of its own.
            shape = (-1, *part.shape[-2:])
            matrices += zip(part.view(shape), free_parts[number, role].view(shape), strict=True)

    listener, twin = _Listener(matrix for matrix, _ in matrices), Twin(weights)
    for some in lanes:
        with listener:
            twin(some, weights.values)
    for matrix, free in matrices:
        matrix.copy_(_rounded(matrix.cpu(), free.cpu() > 0, listener.moments[matrix.data_ptr()].cpu()))
    weights.settle()


class _Listener(TorchFunctionMode):
    """Adds up `x.T @ x` for each `x` that is multiplied by one of the matrices, which it knows by their addresses."""

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        self.moments = {x.data_ptr(): x.new_zeros(len(x), len(x), dtype=torch.double) for x in matrices}

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function.__name__ == "matmul" and args[1].data_ptr() in self.moments:
            # A picture of strong contrast counts for less than its squares would have it, as it does in the loss.
            rms = args[0].square().mean((1, 2, 3), keepdim=True).sqrt()
            inputs = (args[0] / rms.clamp(min=1e-3).sqrt()).flatten(0, 2)
            self.moments[args[1].data_ptr()] += inputs.T @ inputs
        return function(*args, **(kwargs or {}))


def _rounded(matrix: Tensor, free: Tensor, moments: Tensor) -> Tensor:
    """The rows that matter most go first, while many are left to make up for them. Only `free` weights change."""
    moments = moments / moments.diag().mean().clamp(min=1e-30) + DAMPING * torch.eye(len(matrix))
    order = (moments.diag() * matrix.square().mean(1)).argsort(descending=True)
    shares = torch.linalg.cholesky(torch.linalg.inv(moments[order][:, order]), upper=True)
    wanted, rounded = matrix[order].double(), matrix.clone()
    for turn, row in enumerate(order.tolist()):
        rounded[row] = torch.where(free[row], nearest_weight(wanted[turn].float()), matrix[row])
        error = (wanted[turn] - rounded[row]) / shares[turn, turn]
        wanted[turn + 1 :] -= shares[turn, turn + 1 :, None] * error
    return rounded
