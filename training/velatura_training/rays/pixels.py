"""What both stages compute of a pixel, as the crate's shaders do. Images are `[batch, channel, y, x]`."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

# The distance that stands for the sky.
SKY = 1e9
# The most frames that history counts for.
LONG = 32.0
# The meter looks at this many pixels across and down.
METERED = 64


def luminance(colour: Tensor) -> Tensor:
    """Of the first three channels."""
    return 0.2126 * colour[:, :1] + 0.7152 * colour[:, 1:2] + 0.0722 * colour[:, 2:3]


def metered(values: Tensor, counts: Tensor) -> Tensor:
    """The mean of the values that count, on a grid."""
    rows, columns = ((2 * torch.arange(METERED) + 1) * side // (2 * METERED) for side in values.shape[2:])
    total, count = (
        image[:, :, rows][:, :, :, columns].sum((2, 3), keepdim=True) for image in (values * counts, counts)
    )
    return total / count.clamp(min=1)


def key_of(colour: Tensor) -> Tensor:
    """A frame's usual brightness. The features are relative to it, so the unit of light does not matter."""
    brightness = luminance(colour)
    return metered(brightness.clamp(min=0).sqrt(), brightness > 0).square() + 1e-12


def tone(relative: Tensor) -> Tensor:
    """A logarithm that is straight near black."""
    return 0.25 * torch.log2(relative.clamp(0, 4096) + 0.1)


def squash(value: Tensor) -> Tensor:
    """Into -1 to 1."""
    return value / (1 + value.abs())


def length(vectors: Tensor) -> Tensor:
    """Over the channels."""
    return vectors.square().sum(1, keepdim=True).sqrt()


def gate(logit: Tensor) -> Tensor:
    """A sigmoid that reaches 0 and 1."""
    return (1.1 * logit.sigmoid() - 0.05).clamp(0, 1)


def blend_of(frames: Tensor, trust: Tensor) -> Tensor:
    """The new frame's share. With a `trust` of 0, history is a running mean."""
    return 1 / (1 + frames * trust.clamp(-12, 4).exp())


def frames_after(frames: Tensor, blend: Tensor) -> Tensor:
    """How many equal frames would leave as little noise as the blend does."""
    return (1 / (blend.square() + (1 - blend).square() / frames.clamp(min=1))).clamp(max=LONG)


def centres(like: Tensor) -> Tensor:
    """Each pixel's x and y."""
    rows, columns = (torch.arange(side, device=like.device) for side in like.shape[2:])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"))[None].float()


def is_inside(place: Tensor, like: Tensor) -> Tensor:
    """Whether a place lies in one of an image's pixels."""
    height, width = like.shape[2:]
    return (place >= -0.5).all(1, keepdim=True) & (place[:, :1] < width - 0.5) & (place[:, 1:] < height - 0.5)


def tent(t: Tensor) -> list[Tensor]:
    """The weights of two texels."""
    return [1 - t, t]


def catmull_rom(t: Tensor) -> list[Tensor]:
    """The weights of four texels."""
    u = 1 - t
    return [-0.5 * t * u * u, (1.5 * t - 2.5) * t * t + 1, (1.5 * u - 2.5) * u * u + 1, -0.5 * u * t * t]


def crisp_lagrange(t: Tensor) -> list[Tensor]:
    """The weights of six texels, as the upscaler's history has them."""
    u = 1 - t
    both, outer, wide = t * u, (t + 1) * (u + 1), (t + 2) * (u + 2)
    crisp = 0.04 * both
    return [
        both * outer * (u + 2) / 120 + crisp,
        -both * wide * (u + 1) / 24 - 3 * crisp,
        outer * wide * u / 12 + 2 * crisp,
        outer * wide * t / 12 + 2 * crisp,
        -both * wide * (t + 1) / 24 - 3 * crisp,
        both * outer * (t + 2) / 120 + crisp,
    ]


def _rows(image: Tensor, first: Tensor, taps: int) -> tuple[Tensor, Tensor]:
    """An image as a table of pixels, and the rows of the square from each `first`, which stops at the edge."""
    batch, channels, height, width = image.shape
    steps = torch.arange(taps, device=image.device, dtype=torch.int32)
    x, y = (first[:, axis, :, :, None].int() + steps for axis in range(2))
    starts = torch.arange(batch, device=image.device, dtype=torch.int32).view(-1, 1, 1, 1) * height
    rows = ((starts + y.clamp(0, height - 1)) * width)[..., :, None] + x.clamp(0, width - 1)[..., None, :]
    return image.permute(0, 2, 3, 1).reshape(-1, channels).contiguous(), rows.view(-1, taps * taps)


def resample(image: Tensor, place: Tensor, kernel: Callable[[Tensor], list[Tensor]]) -> Tensor:
    """The image at places, whose whole numbers are the pixels' centres. It passes no gradient."""
    first = place.floor()
    across, down = torch.stack(kernel(place - first), -1).unbind(1)
    table, rows = _rows(image.detach(), first + 1 - across.shape[-1] // 2, across.shape[-1])
    weights = (down[..., :, None] * across[..., None, :]).view(rows.shape)
    sums = F.embedding_bag(rows, table, mode="sum", per_sample_weights=weights)
    return sums.view(len(place), *place.shape[2:], -1).permute(0, 3, 1, 2).contiguous()


def with_gradient(resampled: Tensor, image: Tensor, place: Tensor) -> Tensor:
    """`resampled`, with the gradient of a bicubic fetch, which is close to that of its own kernel and far quicker."""
    if not image.requires_grad:
        return resampled
    sides = place.new_tensor([image.shape[3], image.shape[2]])
    grid = (2 * place.permute(0, 2, 3, 1) + 1) / sides - 1
    fetched = F.grid_sample(image, grid, "bicubic", "border", align_corners=False)
    return resampled + (fetched - fetched.detach())


def square_from(image: Tensor, first: Tensor, side: int) -> Tensor:
    """`[tap, batch, channel, y, x]`: the pixels of a square for each place, row by row."""
    table, rows = _rows(image, first, side)
    taps = table.index_select(0, rows.T.flatten()).view(side * side, len(first), *first.shape[2:], -1)
    return taps.permute(0, 1, 4, 2, 3).contiguous()
