"""Picture quality."""

from torch import Tensor


def psnr(pictures: Tensor, truth: Tensor) -> Tensor:
    """In dB, over RGB, for each picture. Equal pictures give 100."""
    return -10 * (pictures - truth).square().mean((1, 2, 3)).clamp(min=1e-10).log10()
