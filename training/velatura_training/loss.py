"""What training minimises."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from . import frame
from .clips import Batch
from .twin import Twin

# Some stills run a second time, moved by this much against the window grid, and should come out the same.
NUDGE = (5, 3)
NUDGED_SHARE = 1 / 8
GRID_WEIGHT, FLICKER_WEIGHT, STALE_WEIGHT = 2.5, 0.5, 0.004


def measure(twin: Twin, values: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The loss, and the pictures that the batch's frames leave as history."""
    size = len(batch.lanes)
    nudged = max(1, int(size * NUDGED_SHARE))
    head = twin(torch.cat([batch.lanes, batch.lanes[:nudged].roll(NUDGE, (1, 2))]), values)
    head, again = head.split([size, nudged])
    picture, logit = frame.compose(batch.colour, head)
    kept = frame.blend(picture, logit, batch.history, batch.has_history)

    error = kept - batch.target
    # The root of each picture's mean square keeps hard pictures from drowning out easy ones.
    fidelity = (error.square().mean((1, 2, 3)) + 1e-7).sqrt().mean() + 0.5 * error.abs().mean()
    grid = (again[:, NUDGE[0] :, NUDGE[1] :, :3] - head[:nudged, : -NUDGE[0], : -NUDGE[1], :3])[:, 8:-8, 8:-8] / 4
    flicker = ((error - batch.last_error).abs() * batch.sound).mean()
    stale = (softplus(logit) * batch.stale).mean()
    extras = GRID_WEIGHT * NUDGED_SHARE * grid.abs().mean() + FLICKER_WEIGHT * flicker + STALE_WEIGHT * stale
    return fidelity + extras, kept
