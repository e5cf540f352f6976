"""Repeating pictures for the benchmark's materials, in linear light. They cost Cycles less than its own noise."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Vector = tuple[float, float, float]
SIDE = 256
V, U = np.mgrid[:SIDE, :SIDE] / SIDE


def noise(seed: int, falloff: float = 1.2, stretch: float = 1.0) -> Array:
    """Clouds with a deviation of 1, drawn out `stretch` times along u."""
    cycles = np.fft.fftfreq(SIDE, 1 / SIDE)
    weight = (2 + np.hypot(cycles[None, :] * stretch, cycles[:, None])) ** -falloff
    field = np.fft.ifft2(np.fft.fft2(np.random.default_rng(seed).normal(size=U.shape)) * weight).real
    return np.asarray((field - field.mean()) / field.std())


def mix(first: Vector | Array, second: Vector | Array, share: Array) -> Array:
    """Goes from one colour to the other as `share` goes from 0 to 1."""
    share = share.clip(0, 1)[..., None]
    return np.asarray(np.asarray(first) * (1 - share) + np.asarray(second) * share)


def mottled(first: Vector, second: Vector, seed: int, falloff: float = 1.0) -> Array:
    """Stone, soil, plaster or cloth."""
    return mix(first, second, 0.5 + 0.25 * noise(seed, falloff))


def courses(first: Vector, second: Vector, joint: Vector, count: tuple[int, int], grain: float, seed: int) -> Array:
    """Staggered bricks, or planks if the grain is long."""
    columns, rows = count
    down = V * rows
    across = U * columns + down.astype(int) % 2 / 2
    tones = np.random.default_rng(seed).uniform(0.15, 0.85, (rows, columns))
    share = tones[down.astype(int), across.astype(int) % columns] + 0.18 * noise(seed, 0.9, grain)
    is_joint = (down % 1 < 2 * rows / SIDE) | (across % 1 < 2 * columns / SIDE)
    return mix(mix(first, second, share), joint, is_joint.astype(float))


def marble(base: Vector, vein: Vector, seed: int) -> Array:
    """Wandering veins."""
    wave = np.sin(2 * np.pi * (2 * U + V) + 2.2 * noise(seed, 1.8))
    return mix(base, vein, np.exp(-5 * np.abs(wave)) + 0.12 * noise(seed + 1))


def ornament(ground: Vector, petal: Vector, line: Vector, count: int) -> Array:
    """Flowers in a lattice, for wallpaper, rugs and tiles."""
    x, y = U * count % 1 - 0.5, V * count % 1 - 0.5
    flower = 0.2 + 0.08 * np.cos(6 * np.arctan2(y, x)) - np.hypot(x, y)
    lattice = 0.035 - np.abs(np.abs(x) + np.abs(y) - 0.5)
    return mix(mix(ground, petal, 40 * flower), line, 60 * lattice) * (1 + 0.05 * noise(count, 0.6))[..., None]


def painting(seed: int) -> Array:
    """Patches of strong colour."""
    under = mix((0.03, 0.12, 0.35), (0.8, 0.5, 0.08), 0.5 + 3 * noise(seed, 2.0))
    return mix(under, (0.6, 0.07, 0.04), 4 * noise(seed + 1, 1.8) - 2)
