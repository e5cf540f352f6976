"""The motion and the trust that the engine's estimator would find in a clip (docs/video.md).

Only its last steps are followed, from a blurred copy of the true motion. They are the ones that matter: on compressed
frames they find the encoder's motion more than the scene's, and they withhold history at sharp edges.
"""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample, interpolate, pad

from . import frame, ycbcr

# A block is matched over a window of twice this side.
STEP = 8
WINDOW = 2 * STEP
REFINEMENTS = 2
# Holds back refinement along directions in which a window has little detail.
DAMPING = 150.0


def estimate(frames: Tensor, true_motion: Tensor) -> tuple[Tensor, Tensor]:
    """Each is `[frame, clip, channel, y, x]`. The first frame is taken to continue whatever came before it."""
    luma, chroma = ycbcr.split(frames.flatten(0, 1), ycbcr.REC_709)
    now = torch.cat([219 * luma, 224 * chroma], 1)
    before = now.roll(frames.shape[1], 0)
    # A search among blocks finds no thin object, and its boundaries are soft.
    searched = _spread(avg_pool2d(true_motion.flatten(0, 1), WINDOW), WINDOW)
    motion = _refined(now[:, :1], before[:, :1], searched)
    trust = _trust(_warped(before, motion) - now).unflatten(0, frames.shape[:2])
    trust[0] = 1
    return motion.view(true_motion.shape), trust


def _refined(now: Tensor, before: Tensor, searched: Tensor) -> Tensor:
    """Lucas and Kanade's steps."""
    padded = pad(now, (1, 1, 1, 1), "replicate")
    across, down = (
        (padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]) / 2,
        (padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]) / 2,
    )
    xx, xy, yy = _window_sums(across * across), _window_sums(across * down), _window_sums(down * down)
    change = torch.zeros_like(searched)
    for _ in range(REFINEMENTS):
        miss = _warped(before, searched + change) - now
        damping = DAMPING + _window_sums(miss.abs()).square() / (2 * WINDOW**2)
        wanted = across * change[:, :1] + down * change[:, 1:] - miss
        right, below = _window_sums(across * wanted), _window_sums(down * wanted)
        solved = torch.cat([(yy + damping) * right - xy * below, (xx + damping) * below - xy * right], 1)
        change = _spread((solved / ((xx + damping) * (yy + damping) - xy * xy)).clamp(-1, 1), STEP)
    return searched + change


def _trust(miss: Tensor) -> Tensor:
    """From 0 to 1, by how far the codes of 3 by 3 pixels miss. Misses of one sign count most, since grain cancels."""
    absolute = miss.abs().sum(1, keepdim=True)
    sharp, smooth = avg_pool2d(absolute, STEP), avg_pool2d(avg_pool2d(miss, 4).abs().sum(1, keepdim=True), STEP // 4)
    grain = sharp.floor().flatten(1).median(1).values - smooth.floor().flatten(1).median(1).values
    trusted = 5 + 2 * grain.clamp(0, 24).view(-1, 1, 1, 1)
    error = avg_pool2d(miss, 3, 1, 1).abs().sum(1, keepdim=True) + avg_pool2d(absolute, 3, 1, 1) / 2
    return ((2 * trusted + 8 - error) / (trusted + 8)).clamp(0, 1)


def _warped(pictures: Tensor, motion: Tensor) -> Tensor:
    grid = frame.origins(motion).permute(0, 2, 3, 1) * (2 / motion.shape[-1]) - 1
    return grid_sample(pictures, grid, "bilinear", "border", align_corners=False)


def _window_sums(pixels: Tensor) -> Tensor:
    return avg_pool2d(pixels, WINDOW, STEP, STEP // 2, divisor_override=1)


def _spread(blocks: Tensor, side: int) -> Tensor:
    return interpolate(blocks, scale_factor=side, mode="bilinear")
