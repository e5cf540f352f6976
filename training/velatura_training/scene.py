"""A small ray-traced courtyard, drawn as a game would: at reduced size, anti-aliased, and enlarged."""

import itertools

import torch
from torch import Tensor
from torch.nn.functional import interpolate, normalize

EYE, AIM = torch.tensor([2.2, 1.6, 6.2]), torch.tensor([-0.35, 0.3, 0.0])
SUN = normalize(torch.tensor([-0.62, 0.62, 0.48]), dim=0)
# Centre, radius.
BALLS = (((-0.75, 0.72, 1.3), 0.72), ((0.85, 0.46, 1.75), 0.46), ((0.25, 0.27, 2.75), 0.27))
GROUND, WALL, MARBLE, MIRROR, WOOD = range(5)
FAR = 1e4
_LATTICE = torch.rand(32, 32, 32, generator=torch.Generator().manual_seed(1))


def render(width: int, height: int, scale: float) -> Tensor:
    """`[3, height, width]`, traced at `scale` times that size with four samples a pixel, then enlarged bilinearly."""
    columns, rows = round(width * scale), round(height * scale)
    forward = normalize(AIM - EYE, dim=0)
    right = normalize(torch.linalg.cross(forward, torch.tensor([0.0, 1, 0])), dim=0)
    up = torch.linalg.cross(right, forward)
    y, x = torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).T[..., None]
    light = torch.zeros(rows * columns, 3)
    for dx, dy in ((0.375, 0.125), (0.875, 0.375), (0.625, 0.875), (0.125, 0.625)):
        rays = normalize(1.15 * columns * forward + (x + dx - columns / 2) * right - (y + dy - rows / 2) * up)
        light += (1 - torch.exp(-_radiance(EYE.expand_as(rays), rays, True))) / 4
    picture = light.T.view(1, 3, rows, columns) ** (1 / 2.2)
    return interpolate(picture, (height, width), mode="bilinear")[0]


def _trace(origin: Tensor, ray: Tensor) -> tuple[Tensor, Tensor]:
    """The distance to the nearest surface, and which it is."""
    distances = [-origin[:, 1] / ray[:, 1], -origin[:, 2] / ray[:, 2]]
    distances[WALL] = torch.where(origin[:, 1] + distances[WALL] * ray[:, 1] < 3.4, distances[WALL], FAR)
    for centre, radius in BALLS:
        offset = origin - torch.tensor(centre)
        along = (offset * ray).sum(1)
        distances.append(-along - (along**2 - offset.square().sum(1) + radius**2).sqrt())
    every = torch.stack(distances)
    distance, surface = torch.where(every > 1e-3, every, FAR).min(0)
    return distance, surface


def _radiance(origin: Tensor, ray: Tensor, reflects: bool) -> Tensor:
    distance, surface = _trace(origin, ray)
    light = torch.lerp(torch.tensor([1.5, 1.5, 1.5]), torch.tensor([0.25, 0.55, 1.4]), ray[:, 1:2].abs().sqrt())
    for kind in range(5):
        hit = (surface == kind) & (distance < FAR)
        light[hit] = _shade(kind, origin[hit] + distance[hit, None] * ray[hit], ray[hit], reflects)
    return light


def _shade(kind: int, at: Tensor, ray: Tensor, reflects: bool) -> Tensor:
    if kind in (GROUND, WALL):
        colour, normal = _masonry(kind, at)
    else:
        normal = normalize(at - torch.tensor(BALLS[kind - MARBLE][0]))
        colour = _ball_colour(kind, at)
    sunlit = (normal @ SUN).clamp(min=0) * (_trace(at, SUN.expand_as(at))[0] >= FAR)
    sky = (0.6 + 0.4 * normal[:, 1]) * (1 - 0.45 * torch.exp(-2.5 * (at[:, 1] + at[:, 2])))
    for centre, radius in BALLS:
        offset = torch.tensor(centre) - at
        sky *= 1 - ((normalize(offset) * normal).sum(1).clamp(min=0) * radius**2 / offset.square().sum(1)).clamp(max=1)
    light = colour * (sunlit[:, None] * torch.tensor([3.1, 2.6, 2.0]) + sky[:, None] * torch.tensor([0.45, 0.55, 0.75]))
    if kind >= MARBLE and reflects:
        facing = -(ray * normal).sum(1, keepdim=True)
        bounce, shine = ray + 2 * facing * normal, torch.tensor([0.9, 0.72, 0.42]) if kind == MIRROR else 0.03
        glint = 40 * (bounce @ SUN).clamp(min=0)[:, None] ** 400
        light += (shine + (1 - shine) * 0.6 * (1 - facing) ** 5) * (_radiance(at, bounce, False) + glint)
    return light


def _masonry(kind: int, at: Tensor) -> tuple[Tensor, Tensor]:
    """The colour and the normal of paving or of bricks."""
    axis, size = (2, torch.tensor([0.42, 0.27])) if kind == GROUND else (1, torch.tensor([0.36, 0.125]))
    cell = at[:, [0, axis]] / size + 0.12 * (_noise(at * 9, 2)[:, None] - 0.5) * (0.1 / size)
    cell[:, 0] += 0.5 * cell[:, 1].floor()
    within, (i, j) = cell % 1 - 0.5, cell.floor().long().T % 32
    to_edge = (0.5 - within.abs()) * size
    grain = _noise(at * 14, 3)[:, None]
    stones = ((0.16, 0.16, 0.16), (0.42, 0.37, 0.29)) if kind == GROUND else ((0.16, 0.05, 0.03), (0.52, 0.2, 0.1))
    colour = torch.lerp(torch.tensor(stones[0]), torch.tensor(stones[1]), _LATTICE[i, j, kind, None]) * (
        0.2 + 1.6 * grain
    )
    joint = torch.tensor([0.05, 0.07, 0.025] if kind == GROUND else [0.42, 0.38, 0.32]) * 2 * grain
    colour = torch.where(to_edge.amin(1, keepdim=True) < 0.009, joint, colour) * (0.5 + _noise(at * 1.3, 2)[:, None])
    normal = torch.zeros_like(at)
    normal[:, 3 - axis] = 1
    normal[:, [0, axis]] = 0.7 * within.sign() * (1 - to_edge / 0.028).clamp(min=0) + 0.6 * (grain - 0.5)
    return colour, normalize(normal)


def _ball_colour(kind: int, at: Tensor) -> Tensor:
    if kind == MARBLE:
        vein = torch.sin(7 * at.sum(1) + 16 * _noise(at * 2.2, 5)).abs()[:, None] ** 0.5
        return torch.lerp(torch.tensor([0.01, 0.06, 0.07]), torch.tensor([0.5, 0.62, 0.6]), vein)
    rings = (24 * (at[:, 0] + 0.5 * at[:, 1]) + 4 * _noise(at * 5, 3))[:, None] % 1
    return torch.lerp(torch.tensor([0.5, 0.27, 0.09]), torch.tensor([0.14, 0.05, 0.015]), rings**2) * (kind == WOOD)


def _noise(at: Tensor, octaves: int) -> Tensor:
    """Value noise, from 0 to 1."""
    total = torch.zeros(len(at))
    for octave in range(octaves):
        point = at * 2.03**octave + 7.3 * octave
        cell, t = point.floor().long(), point % 1
        t = t * t * (3 - 2 * t)
        for corner in map(torch.tensor, itertools.product((0, 1), repeat=3)):
            total += 0.6**octave * _LATTICE[tuple(((cell + corner) % 32).T)] * torch.where(corner > 0, t, 1 - t).prod(1)
    return total * 0.4 / (1 - 0.6**octaves)
