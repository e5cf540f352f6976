"""Generated pictures to train on. Photographs are few, and lack the text and flat colour of screens."""

import random
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from .files import InputError
from .generated_drawings import drawing
from .generated_leaves import dead_leaves
from .generated_paint import Materials
from .generated_renders import render
from .generated_text import text

SMALLEST_SIZE = 32
# Seeds take these in turn, so that any twenty in a row are 35% dead leaves, 25% text, 20% drawings and 20% renders.
KINDS = (dead_leaves, text, drawing, render) * 4 + (dead_leaves, text, dead_leaves, dead_leaves)


def picture(seed: int, photographs: Sequence[Image.Image], fonts: Sequence[Path], size: int = 512) -> Image.Image:
    """A sharp, anti-aliased square in RGB, which is the same for the same arguments.

    Textures and colours come from `photographs`. Without `fonts`, text is set in Pillow's own font.
    """
    if not photographs:
        raise InputError("generated pictures take their textures from photographs; give at least one")
    if size < SMALLEST_SIZE:
        raise InputError(f"cannot generate a picture of {size} pixels a side; ask for at least {SMALLEST_SIZE}")
    kind = KINDS[seed % len(KINDS)]
    return kind(Materials(random.Random(seed), photographs, fonts), size)
