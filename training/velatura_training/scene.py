"""A small ray-traced courtyard before a paint shop: the project's own picture, for examples and for tests."""

import itertools

import torch
from torch import Tensor
from torch.nn.functional import interpolate, normalize

from .scene_props import Prop, props

EYE, AIM = torch.tensor([1.7, 1.55, 6.4]), torch.tensor([-0.1, 1.3, 0.0])
FOCAL_LENGTH = 0.87
SUN = normalize(torch.tensor([0.58, 0.6, 0.55]), dim=0)
SUNLIGHT, SKYLIGHT = torch.tensor([1.25, 1.12, 0.9]), torch.tensor([0.3, 0.36, 0.5])
WALL_HEIGHT, TILES_HEIGHT = 3.9, 0.66
# Centre, radius.
BALLS = (((1.25, 0.36, 1.2), 0.36), ((0.6, 0.21, 1.6), 0.21), ((0.1, 0.13, 1.75), 0.13))
# The surfaces, by number. The props follow the balls.
GROUND, WALL, MIRROR, RED_BALL, BLUE_BALL, FIRST_PROP = range(6)
BALL_COLOURS = {MIRROR: (0.0, 0.0, 0.0), RED_BALL: (0.7, 0.015, 0.02), BLUE_BALL: (0.01, 0.2, 0.65)}
FAR = 1e4
SAMPLES = ((0.375, 0.125), (0.875, 0.375), (0.625, 0.875), (0.125, 0.625))
RAYS_AT_ONCE = 1 << 16
_LATTICE = torch.rand(32, 32, 32, generator=torch.Generator().manual_seed(1))


def render(width: int, height: int, scale: float) -> Tensor:
    """`[3, height, width]`, traced at `scale` times that size with four samples a pixel, then resized bilinearly.

    A scale below 1 is soft, like a game's render scale. A scale of 2 gives sixteen samples a pixel.
    """
    columns, rows = round(width * scale), round(height * scale)
    forward = normalize(AIM - EYE, dim=0)
    right = normalize(torch.linalg.cross(forward, torch.tensor([0.0, 1, 0])), dim=0)
    up = torch.linalg.cross(right, forward)
    y, x = torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).T[..., None]
    picture = torch.zeros(rows * columns, 3)
    for dx, dy in SAMPLES:
        rays = normalize(FOCAL_LENGTH * columns * forward + (x + dx - columns / 2) * right - (y + dy - rows / 2) * up)
        light = torch.cat([_radiance(EYE.expand_as(some), some, True) for some in rays.split(RAYS_AT_ONCE)])
        picture += torch.tanh(1.25 * light) ** (1 / 2.2) / len(SAMPLES)
    return interpolate(picture.T.view(1, 3, rows, columns), (height, width), mode="bilinear")[0]


def _trace(origin: Tensor, ray: Tensor) -> tuple[Tensor, Tensor]:
    """The distance to the nearest surface, and which it is."""
    distances = [-origin[:, 1] / ray[:, 1], -origin[:, 2] / ray[:, 2]]
    distances[WALL] = torch.where(origin[:, 1] + distances[WALL] * ray[:, 1] < WALL_HEIGHT, distances[WALL], FAR)
    for centre, radius in BALLS:
        offset = origin - torch.tensor(centre)
        along = (offset * ray).sum(1)
        discriminant = along**2 - offset.square().sum(1) + radius**2
        distances.append(torch.where(discriminant > 0, -along - discriminant.abs().sqrt(), FAR))
    distances += [_distance_to_prop(prop, origin, ray) for prop in props()]
    every = torch.stack(distances, 1)
    distance, surface = torch.where(every > 1e-3, every, FAR).min(1)
    return distance, surface


def _distance_to_prop(prop: Prop, origin: Tensor, ray: Tensor) -> Tensor:
    normal = _prop_normal(prop)
    distance = (torch.tensor(prop.top_left) @ normal - origin @ normal) / (ray @ normal)
    across, down = _prop_coordinates(prop, origin + distance[:, None] * ray)
    solid = (across >= 0) & (across < 1) & (down >= 0) & (down < 1)
    within = solid.nonzero()[:, 0]
    solid[within] = _texel(prop, across[within], down[within])[:, 3] > 127
    return torch.where(solid, distance, FAR)


def _prop_normal(prop: Prop) -> Tensor:
    return normalize(torch.tensor([0, prop.down[2], -prop.down[1]]), dim=0)


def _prop_coordinates(prop: Prop, at: Tensor) -> tuple[Tensor, Tensor]:
    """How far across and down the prop each point is, from 0 to 1."""
    offset, down = at - torch.tensor(prop.top_left), torch.tensor(prop.down)
    return offset[:, 0] / prop.width, offset @ down / down.square().sum()


def _texel(prop: Prop, across: Tensor, down: Tensor) -> Tensor:
    rows, columns, _ = prop.texels.shape
    return prop.texels[(down * rows).long().clamp(0, rows - 1), (across * columns).long().clamp(0, columns - 1)]


def _radiance(origin: Tensor, ray: Tensor, reflects: bool) -> Tensor:
    distance, surface = _trace(origin, ray)
    light = torch.lerp(torch.tensor([0.75, 0.8, 0.85]), torch.tensor([0.06, 0.22, 0.75]), ray[:, 1:2].abs().sqrt())
    hit = distance < FAR
    light[hit] = _shade(surface[hit], origin[hit] + distance[hit, None] * ray[hit], ray[hit], reflects)
    return light


def _shade(surface: Tensor, at: Tensor, ray: Tensor, reflects: bool) -> Tensor:
    colour, normal = torch.empty_like(at), torch.empty_like(at)
    for kind in surface.unique().tolist():
        which = (surface == kind).nonzero()[:, 0]
        colour[which], normal[which] = _material(kind, at[which])
    sunlit = (normal @ SUN).clamp(min=0) * (_trace(at, SUN.expand_as(at))[0] >= FAR)
    # The foot of the wall and the balls hide some of the sky.
    sky = (0.85 + 0.15 * normal[:, 1]) * (1 - 0.45 * torch.exp(-2.5 * (at[:, 1] + at[:, 2])))
    for centre, radius in BALLS:
        offset = torch.tensor(centre) - at
        sky *= 1 - ((normalize(offset) * normal).sum(1).clamp(min=0) * radius**2 / offset.square().sum(1)).clamp(max=1)
    light = colour * (sunlit[:, None] * SUNLIGHT + sky[:, None] * SKYLIGHT)
    glossy = (surface >= MIRROR) & (surface < FIRST_PROP)
    if reflects and glossy.any():
        light[glossy] += _reflection(surface[glossy], at[glossy], ray[glossy], normal[glossy])
    return light


def _reflection(surface: Tensor, at: Tensor, ray: Tensor, normal: Tensor) -> Tensor:
    facing = -(ray * normal).sum(1, keepdim=True)
    bounce = ray + 2 * facing * normal
    shine = torch.where(surface[:, None] == MIRROR, 0.85, 0.05)
    glint = 40 * (bounce @ SUN).clamp(min=0)[:, None] ** 300
    fresnel = shine + (1 - shine) * 0.6 * (1 - facing) ** 5
    return fresnel * (_radiance(at, bounce, False) + glint)


def _material(kind: int, at: Tensor) -> tuple[Tensor, Tensor]:
    """The colour, in linear light, and the normal of one surface."""
    if kind == GROUND:
        return _paving(at), torch.tensor([0.0, 1, 0])
    if kind == WALL:
        tiled = at[:, 1:2] < TILES_HEIGHT
        return torch.where(tiled, _glazed_tiles(at), _bricks(at)), torch.tensor([0.0, 0, 1])
    if kind < FIRST_PROP:
        return torch.tensor(BALL_COLOURS[kind]), normalize(at - torch.tensor(BALLS[kind - MIRROR][0]))
    prop = props()[kind - FIRST_PROP]
    return (_texel(prop, *_prop_coordinates(prop, at))[:, :3] / 255) ** 2.2, _prop_normal(prop)


def _cells(position: Tensor) -> tuple[Tensor, Tensor]:
    """For a grid of unit squares: the distances from a square's middle, and a number from 0 to 1 for each square."""
    i, j = position.floor().long().T % 32
    return (position % 1 - 0.5).abs(), _LATTICE[i, j, 0, None]


def _paving(at: Tensor) -> Tensor:
    """A diagonal chequer of terracotta and limestone."""
    position = torch.stack([at[:, 0] + at[:, 2], at[:, 0] - at[:, 2]], 1) / 0.56
    from_middle, variation = _cells(position)
    is_dark = position.floor().sum(1, keepdim=True) % 2 == 0
    stone = torch.where(is_dark, torch.tensor([0.42, 0.12, 0.06]), torch.tensor([0.68, 0.6, 0.47]))
    colour = stone * (0.7 + 0.25 * variation + 0.35 * _noise(at * 9, 2))
    return torch.where(from_middle.amax(1, keepdim=True) > 0.485, torch.tensor([0.12, 0.1, 0.08]), colour)


def _bricks(at: Tensor) -> Tensor:
    size = torch.tensor([0.36, 0.132])
    position = at[:, :2] / size
    position[:, 0] += 0.5 * position[:, 1].floor()
    from_middle, variation = _cells(position)
    brick = torch.lerp(torch.tensor([0.45, 0.16, 0.06]), torch.tensor([0.72, 0.36, 0.13]), variation)
    is_mortar = ((0.5 - from_middle) * size).amin(1, keepdim=True) < 0.009
    return torch.where(is_mortar, torch.tensor([0.8, 0.73, 0.6]), brick) * (0.82 + 0.32 * _noise(at * 11, 2))


def _glazed_tiles(at: Tensor) -> Tensor:
    """Three courses of white tiles, each with a blue star that has a yellow heart, and blue rings where they meet."""
    from_middle, _ = _cells(at[:, :2] / (TILES_HEIGHT / 3))
    to_corner = (0.5 - from_middle).norm(dim=1, keepdim=True)
    is_blue = (to_corner > 0.49) | ((to_corner > 0.17) & (to_corner < 0.27))
    colour = torch.where(is_blue, torch.tensor([0.015, 0.09, 0.45]), torch.tensor([0.82, 0.82, 0.78]))
    return torch.where(from_middle.sum(1, keepdim=True) < 0.13, torch.tensor([0.85, 0.5, 0.03]), colour)


def _noise(at: Tensor, octaves: int) -> Tensor:
    """Value noise, from 0 to 1, as a column."""
    total = torch.zeros(len(at))
    for octave in range(octaves):
        point = at * 2.03**octave + 7.3 * octave
        cell, t = point.floor().long().T, (point % 1).T
        t = t * t * (3 - 2 * t)
        # For each axis, the lattice planes on either side, with their weights.
        sides = [((cell[axis] % 32, 1 - t[axis]), ((cell[axis] + 1) % 32, t[axis])) for axis in range(3)]
        for (i, weight_x), (j, weight_y), (k, weight_z) in itertools.product(*sides):
            total += 0.6**octave * _LATTICE[i, j, k] * weight_x * weight_y * weight_z
    return total[:, None] * 0.4 / (1 - 0.6**octaves)
