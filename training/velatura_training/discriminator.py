"""A small network that learns, beside the model, to tell its pictures from true ones.

The critic asks for the right amount of texture, and takes grain or a regular pattern for it. This one notices whatever
is unlike a photograph, and so asks for texture of the right shape. It sees the damaged picture too.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, softplus
from torch.nn.utils.parametrizations import spectral_norm

from . import filters

WIDTHS = (48, 96, 192, 192)
# Detail is faint beside the picture, so it is made this much larger.
DETAIL_GAIN = 8.0
RATE, BETAS = 3e-4, (0.8, 0.99)
SLOPE = 0.2


class _Level(nn.Module):
    """Halves the features' size, and gives a verdict for each place."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.halve = spectral_norm(nn.Conv2d(inputs, outputs, 4, 2, 1))
        self.mix = spectral_norm(nn.Conv2d(outputs, outputs, 3, 1, 1))
        self.verdict = nn.Conv2d(outputs, 1, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        features = leaky_relu(self.halve(features), SLOPE)
        features = features + leaky_relu(self.mix(features), SLOPE)
        return features, self.verdict(features).float()


class Discriminator(nn.Module):
    """It is not part of a checkpoint, since it learns its job again within seconds."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.first = nn.Conv2d(8, WIDTHS[0], 3, 1, 1)
        self.levels = nn.ModuleList(map(_Level, WIDTHS, WIDTHS[1:]))
        self.to(device)
        self.on_gpu = device.type == "cuda"
        self.adam = torch.optim.Adam(self.parameters(), RATE, BETAS, capturable=self.on_gpu, fused=self.on_gpu)

    def push(self, pictures: Tensor, truth: Tensor, damaged: Tensor) -> Tensor:
        """The gradient that makes `pictures` look less true. It also learns one step from them."""
        pictures = pictures.detach().nan_to_num().requires_grad_()
        verdicts = [both.chunk(2) for both in self._verdicts(torch.cat([pictures, truth]), damaged.repeat(2, 1, 1, 1))]
        found_out = torch.stack([softplus(-made).mean() for made, _ in verdicts]).sum()
        mistaken = torch.stack([softplus(made).mean() + softplus(-true).mean() for made, true in verdicts]).sum()
        (gradient,) = torch.autograd.grad(found_out, pictures, retain_graph=True)
        parameters = list(self.parameters())
        for parameter, slope in zip(parameters, torch.autograd.grad(mistaken, parameters), strict=True):
            parameter.grad = slope.contiguous()
        self.adam.step()
        return gradient

    def _verdicts(self, pictures: Tensor, damaged: Tensor) -> list[Tensor]:
        """Logits of being true, at each level."""
        details = (x - filters.blur(x, 2.0) for x in (pictures, filters.luma(damaged)))
        inputs = [DETAIL_GAIN * x for x in (pictures - damaged, *details)] + [filters.luma(damaged) - 0.5]
        verdicts = []
        with torch.autocast(pictures.device.type, torch.bfloat16, enabled=self.on_gpu, cache_enabled=False):
            features = leaky_relu(self.first(torch.cat(inputs, 1).contiguous(memory_format=torch.channels_last)), SLOPE)
            for level in self.levels:
                features, verdict = level(features)
                verdicts.append(verdict)
        return verdicts
