"""How unlike the truth a picture looks, by the features of VGG16.

One part compares features place by place. The other is Wasserstein distortion (Ballé et al., CVPR 2025): it
compares only their local mean and spread, so that any texture of the right kind will do, and noise can supply it.
"""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import avg_pool2d, conv2d, max_pool2d

from .files import InputError

SOURCE = "timm/vgg16.tv_in1k"
# Each level's layers, the side over which its statistics are pooled, and their weight beside the pointwise part.
LEVELS = (((0, 2), 8, 4.0), ((5, 7), 8, 4.0), ((10, 12, 14), 4, 2.0), ((17, 19, 21), 4, 1.0), ((24, 26, 28), 2, 0.0))
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# These keep the roots of a feature's squared length and of its variance smooth at zero.
FLOORS = (1e-2, 2e-5)


class Critic:
    """VGG16's convolutions."""

    def __init__(self, path: Path | None, device: torch.device, fuse: bool) -> None:
        self.kind, self.slope = torch.float32, _slope
        if fuse:
            from . import texture_kernel  # Triton comes only with PyTorch's CUDA builds.

            self.kind, self.slope = torch.half, texture_kernel.slope
        self.layers = {}
        try:
            stored = load_file(path or _download())
            for layer in (layer for layers, _, _ in LEVELS for layer in layers):
                weight, bias = (stored[f"features.{layer}.{name}"].to(device, self.kind) for name in ("weight", "bias"))
                self.layers[layer] = weight.contiguous(memory_format=torch.channels_last), bias
        except (OSError, KeyError, SafetensorError) as error:
            raise InputError(f"cannot read VGG16: {error}; give --vgg the model.safetensors of {SOURCE}") from error
        self.mean, self.spread = (torch.tensor(x, device=device).view(3, 1, 1) for x in (MEAN, SPREAD))

    def push(self, pictures: Tensor, truth: Tensor) -> Tensor:
        """The direction of the distance's gradient, for each picture."""
        pictures = pictures.detach().requires_grad_()
        # VGG's strides would favour patterns that stand still on its grid, so the grid moves.
        side = pictures.shape[-1]
        rows, columns = (
            torch.arange(side, device=truth.device) + torch.randint(16, (2, 1), device=truth.device)
        ) % side
        found, true = (self.features(x.index_select(2, rows).index_select(3, columns)) for x in (pictures, truth))
        # The gain of a mean over places would leave the gradients too small for a half.
        slopes = [
            self.slope(x.detach(), y, pooled, weight, 4.0**level / 8, FLOORS)
            for level, (x, y, (_, pooled, weight)) in enumerate(zip(found, true, LEVELS, strict=True))
        ]
        return torch.autograd.grad(found, pictures, slopes)[0]

    def distance(self, pictures: Tensor, truth: Tensor) -> Tensor:
        """For each picture."""
        levels = zip(self.features(pictures), self.features(truth), LEVELS, strict=True)
        return torch.stack([_distance(x, y, side, weight, FLOORS) for x, y, (_, side, weight) in levels]).sum(0)

    def features(self, pictures: Tensor) -> list[Tensor]:
        """Those of each level."""
        x = ((pictures - self.mean) / self.spread).to(self.kind).contiguous(memory_format=torch.channels_last)
        features: list[Tensor] = []
        for layers, _, _ in LEVELS:
            x = max_pool2d(x, 2) if features else x
            for layer in layers:
                x = conv2d(x, *self.layers[layer], padding=1).relu_()
            features.append(x)
        return features


def _distance(found: Tensor, true: Tensor, side: int, weight: float, floors: tuple[float, float]) -> Tensor:
    """At one level, for each picture."""
    softness, least_variance = floors
    units = [x.float() * (x.float().square().sum(1, keepdim=True) + softness).rsqrt() for x in (found, true)]
    means = [avg_pool2d(x, side) for x in units]
    squares = [avg_pool2d(x.square(), side) for x in units]
    spreads = [(square - mean.square() + least_variance).sqrt() for mean, square in zip(means, squares, strict=True)]
    pointwise, of_means, of_spreads = ((x - y).square().sum(1).mean((1, 2)) for x, y in (units, means, spreads))
    return pointwise + weight * (of_means + of_spreads)


def _slope(found: Tensor, true: Tensor, side: int, weight: float, gain: float, floors: tuple[float, float]) -> Tensor:
    """The gradient of the sum over all places, times `gain`."""
    found = found.requires_grad_()
    total = _distance(found, true, side, weight, floors).sum() * found[0, 0].numel() * gain
    return torch.autograd.grad(total, found)[0]


def _download() -> str:
    from huggingface_hub import hf_hub_download  # It is slow to import, and `--vgg` does without it.

    return hf_hub_download(SOURCE, "model.safetensors")
