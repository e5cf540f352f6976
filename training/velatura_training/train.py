"""The training loop. Its schedule follows the clock, so a run takes the time it is given on any machine."""

import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from . import loss, wiring
from .clips import Clips
from .files import InputError, replacing
from .pictures import Atlas
from .soap import Soap
from .twin import Twin
from .weights import Weights

# Shares of the run: when the first block's filter is fixed, and when the code matrices are rounded.
FILTER_SETTLES = 0.6
ROUNDING_STARTS, ROUNDING_ENDS, ROUNDING_STAGES = 0.72, 0.97, 24
WARM_UP_STEPS = 200


@dataclass(frozen=True)
class Recipe:
    """How long and how hard to train."""

    seconds: float
    batch: int
    rate: float


class Trainer:
    """The state of a run, which a checkpoint holds."""

    def __init__(self, weights: Weights, atlas: Atlas, recipe: Recipe, fuse: bool) -> None:
        device = atlas.pixels.device
        self.recipe = recipe
        self.weights = weights.to(device)
        self.twin = Twin(self.weights, fuse)
        self.soap = Soap(weights).to(device)
        self.clips = Clips(atlas, recipe.batch)
        self.rate, self.mean_loss = torch.zeros((), device=device), torch.zeros((), device=device)
        self.progress, self.stage = 0.0, 0

    def save(self, path: Path) -> None:
        """Writes a checkpoint."""
        state = {"weights": self.weights.state_dict(), "soap": self.soap.state_dict(), "progress": self.progress}
        with replacing(path) as temporary:
            torch.save(state, temporary)

    def resume(self, path: Path) -> None:
        """Goes on from a checkpoint."""
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
            self.weights.load_state_dict(state["weights"])
            self.soap.load_state_dict(state["soap"])
            self.progress = state["progress"]
        except (pickle.UnpicklingError, EOFError, LookupError, RuntimeError) as error:
            raise InputError(f"{path} is damaged, or is no checkpoint of this version; start afresh") from error

    def run(self, checkpoint: Path) -> None:
        """Trains to the end of the schedule, after which every weight can be stored exactly."""
        step = self._recorded() if self.rate.is_cuda else self._step
        started, reported = time.monotonic() - self.progress * self.recipe.seconds, int(self.progress * 10)
        steps = int(self.soap.count)
        while self.progress < 1:
            self._schedule(steps)
            burst = min(4 + steps // 20, 32) if self.rate.is_cuda else 1
            for _ in range(burst):
                step()
            steps += burst
            self.soap.refresh()
            self.progress = min(1, (time.monotonic() - started) / self.recipe.seconds)
            if int(self.progress * 10) > reported:
                reported = int(self.progress * 10)
                print(f"{self.progress:4.0%}  step {steps}  loss {float(self.mean_loss):.5f}", flush=True)
                self.save(checkpoint)
        self._schedule(steps)
        self.save(checkpoint)

    def _schedule(self, steps: int) -> None:
        self.rate.fill_(
            self.recipe.rate * min(1, (steps + 1) / WARM_UP_STEPS) * min(1, (1 - self.progress) / 0.8) ** 1.3
        )
        if self.progress >= FILTER_SETTLES and not self.weights.rounds_filter:
            wiring.settle_filter(self.weights)
        rounded = (self.progress - ROUNDING_STARTS) / (ROUNDING_ENDS - ROUNDING_STARTS)
        stage = min(ROUNDING_STAGES, int(rounded * ROUNDING_STAGES))
        if stage > self.stage:
            self.stage = stage
            self.weights.settle(1 - (1 - stage / ROUNDING_STAGES) ** 2)

    def _step(self) -> None:
        batch = self.clips.next()
        values = self.twin.halves().requires_grad_()
        value, kept = loss.measure(self.twin, values, batch)
        # This scale keeps each pixel's gradient well inside the range of a half.
        (gradient,) = torch.autograd.grad(value * (16 * kept.numel()), values)
        self.clips.remember(kept, batch.target)
        self.soap.step(self.weights, gradient, self.rate)
        self.mean_loss.lerp_(value.detach().nan_to_num(1), (1 / self.soap.count).clamp(min=0.005))

    def _recorded(self) -> Callable[[], None]:
        """One step as a CUDA graph: it is hundreds of short kernels, which Python cannot launch fast enough."""
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            self._step()
            self._step()
            self.soap.refresh()
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self._step()
        return graph.replay
