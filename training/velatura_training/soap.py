"""SOAP (Vyas et al., 2024) on tiles of 32 by 32 weights, and Adam on all that is not a matrix.

SOAP is Adam in the eigenbasis of each gradient's row and column covariance. It copes with channels that are nearly
copies of each other, which this network is full of.
"""

import math

import torch
from torch import Tensor

from .graph import CODE_ROLES
from .weights import Weights

# Learning rates relative to that of the matrices. Skips multiply along the whole network, so they move slowly.
RATES = {"offsets": 5.0, "prior": 2.0, "scales": 3.0, "expand": 3.0, "contract": 0.6, "ffn_skip": 0.4, "attn_skip": 0.4}
MOMENTUM, MEMORY = 0.95, 0.99
DECAY = 0.05


class Soap(torch.nn.Module):
    """`step` may be captured in a CUDA graph. `refresh` may not, and should run every few dozen steps."""

    tiles: Tensor
    rates: Tensor
    decays: Tensor
    count: Tensor
    dropped: Tensor
    mean: Tensor
    square: Tensor
    covariances: Tensor
    bases: Tensor

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        size = len(weights.values)
        rates, tiles = torch.ones(size), []
        for (_, role), index in weights.graph.parts(torch.arange(size)).items():
            rates[index] = RATES.get(role, 1.0)
            if role in (*CODE_ROLES, "head"):
                # With equal rates, a matrix of many inputs would settle at a larger gain.
                rates[index] *= math.sqrt(32 / index.shape[-2])
                tiles.append(index.view(-1, 32, index.shape[-1] // 32, 32).transpose(1, 2).flatten(0, 1))
        self.register_buffer("tiles", torch.cat(tiles), persistent=False)
        self.register_buffer("rates", rates, persistent=False)
        self.register_buffer("decays", torch.zeros(size).index_fill(0, self.tiles.flatten(), DECAY), persistent=False)
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("dropped", torch.zeros(()), persistent=False)
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("square", torch.zeros(size))
        self.register_buffer("covariances", torch.zeros(2, *self.tiles.shape))
        self.register_buffer("bases", torch.eye(32).repeat(2, len(self.tiles), 1, 1))

    def step(self, weights: Weights, gradient: Tensor, rate: Tensor) -> None:
        """Moves the free weights. Only the gradient's direction counts. One that overflowed adds to `dropped`."""
        gradient = torch.where(weights.free > 0, gradient, 0)
        length = gradient.norm()
        self.dropped += ~length.isfinite()
        gradient = (gradient / length).nan_to_num(0, 0, 0)
        tiled = gradient[self.tiles]
        self.covariances.lerp_(torch.stack([tiled @ tiled.mT, tiled.mT @ tiled]), 1 - MEMORY)
        self.count += 1
        self.mean.lerp_(gradient, 1 - MOMENTUM)
        rows, columns = self.bases
        self.square.lerp_(self._turn(gradient, rows.mT, columns).square(), 1 - MEMORY)
        spread = (self.square / (1 - MEMORY**self.count)).sqrt() + 1e-8
        move = self._turn(self._turn(self.mean, rows.mT, columns) / spread, rows, columns.mT)
        weights.values -= rate * weights.free * (self.rates * move.clamp(-3, 3) + self.decays * weights.values)

    def refresh(self) -> None:
        """Recomputes the eigenbases, and carries the second moments over to them."""
        size = self.covariances.abs().amax((2, 3), keepdim=True) + 1e-30
        # Unequal amounts on the diagonal keep the eigenvalues of an empty tile apart.
        floor = torch.diag(torch.linspace(1e-6, 2e-6, 32, device=size.device))
        bases = torch.linalg.eigh(self.covariances / size + floor).eigenvectors
        rows, columns = (bases.mT @ self.bases).square()
        self.square.copy_(self._turn(self.square, rows, columns.mT))
        self.bases.copy_(bases)

    def _turn(self, vector: Tensor, left: Tensor, right: Tensor) -> Tensor:
        return vector.scatter(0, self.tiles.flatten(), (left @ vector[self.tiles] @ right).flatten())
