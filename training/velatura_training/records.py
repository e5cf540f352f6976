"""Weights to and from the records of a small model, laid out as docs/models.md describes."""

import copy
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from . import start
from .files import InputError, replacing
from .twin import Twin
from .weights import BLEND_SCALE, CHANNELS, CODE_ROLES, HEAD_GAINS, Weights, parts

PAD = "pad"
# What lies between a live block's feed-forward matrices and its attention, and what follows that.
MIDDLES = {
    0: (PAD, "adapter", "ffn_skip", PAD),
    26: ("narrow", "ffn_skip", "lateral_scale"),
    28: ("narrow", PAD, "ffn_skip", PAD, "lateral_scale"),
    30: (PAD, "ffn_skip", "deep_scale", "lateral_scale"),
}
ENDS = {2: ("widen", PAD), 4: ("widen",), 30: (PAD, "head")}
# Zeros on the way down to depth 3 and back make it and all below it dead.
CONSTANTS = {(4, "widen"): bytes(64 * 128), (26, "narrow"): bytes(128 * 64)}
CONSTANTS[26, "lateral_scale"] = struct.pack("<e", 1) * 64
# The byte length of each layer of each dead block.
BRANCH, GLOBAL = [524288, 263168, 917568, 263168], [4194320, 4196352, 3145856, 2, 1050624]
DEAD = {5: [197184], 6: [229936], 7: [689232], 8: [820288], 9: BRANCH, 10: [*BRANCH, 524304], 19: [525312]}
DEAD |= dict.fromkeys(range(11, 19), GLOBAL) | {20: BRANCH, 21: BRANCH}
DEAD |= {22: [820784], 23: [689232], 24: [230176], 25: [197184]}


def _layout(block: int) -> Iterator[tuple[str, bytes | None]]:
    """Each role of a live block in order, with its bytes if they are not trained."""
    feed = ("expand", "contract", "merge") if CHANNELS[block] > 32 else ("expand", "contract")
    attention = ("qkv", "prior", "scales", "project", "attn_skip")
    for role in (*feed, *MIDDLES.get(block, (PAD, "ffn_skip", PAD)), *attention, *ENDS.get(block, (PAD,))):
        yield role, bytes(16) if role == PAD else CONSTANTS.get((block, role))


def _packing(role: str, shape: tuple[int, ...]) -> tuple[Tensor, int, torch.dtype]:
    """Where each element of a part is stored, how many places there are, and of what type."""
    count = torch.Size(shape).numel()
    c, n = torch.arange(count) // shape[-1], torch.arange(count) % shape[-1]
    if role in CODE_ROLES:
        k = c // 16 * 16 + c % 8 // 2 * 4 + c % 16 // 8 * 2 + c % 2
        tile = k // 32 * 32 * shape[-1] + n // 16 * 512
        return (
            tile + n % 8 * 64 + k % 16 // 4 * 16 + n % 16 // 8 * 8 + k % 32 // 16 * 4 + k % 4,
            count,
            torch.float8_e4m3fn,
        )
    if role in ("adapter", "head"):
        tile = c // 16 * -(-shape[-1] // 16) + n // 16
        return tile * 256 + n % 8 * 32 + c % 8 // 2 * 8 + n % 16 // 8 * 4 + c % 16 // 8 * 2 + c % 2, 512, torch.half
    if role == "prior":
        i, j = (at // 32 * 32 + at % 8 // 4 * 16 + at // 8 % 4 * 4 + at % 4 for at in (c % 64, n))
        tile = c // 64 * 16 + i // 16 * 4 + j // 16
        return tile * 256 + i % 8 * 32 + j % 8 // 2 * 8 + j % 16 // 8 * 4 + i % 16 // 8 * 2 + j % 2, count, torch.half
    return (n, 4, torch.float32) if role == "scales" else (n, count, torch.half)


def live_records(weights: Weights) -> dict[int, bytes]:
    """The record of each live block."""
    twin = Twin(copy.deepcopy(weights).cpu())
    p = parts(twin.halves())
    p |= {(block, "prior"): twin.prior(p, block) for block in CHANNELS} | {(30, "head"): twin.head(p)}

    def pack(block: int, role: str) -> bytes:
        at, places, kind = _packing(role, p[block, role].shape)
        return torch.zeros(places).scatter(0, at, p[block, role].flatten()).to(kind).view(torch.uint8).numpy().tobytes()

    return {block: b"".join(fixed or pack(block, role) for role, fixed in _layout(block)) for block in CHANNELS}


def write_container(weights: Weights, path: Path) -> None:
    """Writes the whole model, as a file that `velatura --model` takes."""
    layers = {block: [data] for block, data in live_records(weights).items()}
    layers |= {block: [bytes(size) for size in sizes] for block, sizes in DEAD.items()}
    named = {f"block{block}.layer{i}.layer": data for block in sorted(layers) for i, data in enumerate(layers[block])}
    named["block30.layer0.blend_scale"] = struct.pack("<e", BLEND_SCALE)
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(struct.pack("<Q", 8 + sum(len(name) + len(data) + 56 for name, data in named.items())))
        for name, data in named.items():
            sizes = struct.pack("<QQQI", len(data) + 40, len(data) + 40, len(data), 1)
            file.writelines([struct.pack("<Q", len(name)), name.encode(), sizes, data])
            file.write(struct.pack("<QQI", 0, 1, len(data) // 2))


def write_packed(weights: Weights, path: Path) -> None:
    """Writes the form that the library embeds: the live records and `blend_scale`, end to end, as a zlib stream."""
    with replacing(path) as temporary:
        temporary.write_bytes(
            zlib.compress(b"".join(live_records(weights).values()) + struct.pack("<e", BLEND_SCALE), 9)
        )


def read_packed(path: Path) -> Weights:
    """The inverse of `write_packed`. The first block is fixed, and all else is free."""
    weights = start.fresh()
    try:
        data = bytearray(zlib.decompress(path.read_bytes()))
    except (OSError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {error}; give a weights.zlib that training wrote") from error
    if len(data) != sum(map(len, live_records(weights).values())) + 2:
        raise InputError(f"{path} holds some other data; give a weights.zlib that training wrote")
    p, offset = parts(weights.values), 0
    for block in CHANNELS:
        p[block, "offsets"].zero_()
        for role, fixed in _layout(block):
            if fixed:
                offset += len(fixed)
                continue
            part = p[block, role][:, :4] if role == "head" else p[block, role]
            at, places, kind = _packing(role, part.shape)
            part.copy_(torch.frombuffer(data, dtype=kind, count=places, offset=offset).float()[at].view(part.shape))
            offset += places * kind.itemsize
    p[30, "head"][:, :4] /= torch.tensor(HEAD_GAINS)
    weights.fix_filter()
    return weights
