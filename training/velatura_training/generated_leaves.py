"""Dead leaves: shapes of every size that hide one another, which have the edge statistics of photographs."""

import math

from PIL import Image

from .generated_paint import Materials, Point, colour_at, coverage, ribbon

SHAPES = ("disc", "blob", "polygon", "bar", "curve")
TEXTURES = 3
# How many times over the leaves would cover the picture if they were all discs.
LAYERS = 2.5
PIXELS_A_LEAF = 320


def dead_leaves(materials: Materials, size: int) -> Image.Image:
    """Leaves cut from a few photographs. Some are tinted, and some are plain."""
    chance = materials.chance
    textures = [materials.texture(size * 5 // 8) for _ in range(TEXTURES)]
    image = materials.texture(size)
    shape_weights = [chance.random() ** 2 + 0.02 for _ in SHAPES]
    plain_share = chance.choice([0, 0.1, 0.4])
    vivid_share = chance.choice([0, 0, 0.1, 0.4])
    grain_of_the_picture = chance.uniform(0, math.tau)
    disorder = chance.choice([0.3, math.pi, math.pi])
    for radius in _radii(materials, size):
        shape = chance.choices(SHAPES, shape_weights)[0]
        heading = grain_of_the_picture + chance.uniform(-disorder, disorder)
        covered = coverage(_outline(materials, shape, materials.place(size), radius, heading), size)
        if covered is None:
            continue
        corner, mask = covered
        texture, other = chance.choice(textures), chance.choice(textures)
        colour = colour_at(other, chance.randrange(other.width), chance.randrange(other.height))
        if chance.random() < vivid_share:
            colour = materials.vivid_colour()
        if chance.random() < plain_share or max(mask.size) > texture.width:
            image.paste(colour, corner, mask)
            continue
        x, y = chance.randint(0, texture.width - mask.width), chance.randint(0, texture.height - mask.height)
        leaf = texture.crop((x, y, x + mask.width, y + mask.height))
        if chance.random() < 0.4:
            leaf = Image.blend(leaf, Image.new("RGB", leaf.size, colour), chance.uniform(0.2, 0.7))
        image.paste(leaf, corner, mask)
    return image


def _radii(materials: Materials, size: int) -> list[float]:
    """Radii with a density that falls as a power, near the cube that makes a picture look alike at every scale."""
    largest = size / 4
    smallest = min(materials.length(3, 18), largest / 2)
    power = materials.chance.uniform(1.3, 2)
    radii: list[float] = []
    area = 0.0
    while area < LAYERS * size**2 and len(radii) < size**2 / PIXELS_A_LEAF:
        share = materials.chance.uniform((smallest / largest) ** power, 1)
        radii.append(smallest * share ** (-1 / power))
        area += math.pi * radii[-1] ** 2
    return radii


def _outline(materials: Materials, shape: str, place: Point, radius: float, heading: float) -> list[Point]:
    match shape:
        case "disc":
            return materials.blob(place, radius, 0)
        case "blob":
            return materials.blob(place, 0.9 * radius, 0.5)
        case "polygon":
            return materials.polygon(place, 1.2 * radius)
        case "bar":
            path = materials.curve(place, min(5 * radius, 40 + 2 * radius), heading, 0)
            return ribbon(path, materials.length(0.6, 1 + radius))
        case _:
            path = materials.curve(place, min(6 * radius, 50 + 2 * radius), heading, 1.2)
            return ribbon(path, materials.length(0.7, 1 + radius / 2), materials.chance.random())
