"""Weights to and from a model's records, laid out as docs/models.md describes."""

import copy
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from . import start
from .files import InputError, replacing
from .graph import CODE_ROLES, GRAPHS, Block, Graph
from .twin import Twin
from .weights import Weights

PAD = "pad"


def _roles(graph: Graph, block: Block) -> list[str]:
    """The parts of a block's record in order, for levels 0 to 4."""
    feed = ["expand", "contract", "merge"] if block.heads > 1 else ["expand", "contract"]
    middle, end = [PAD, "ffn_skip", PAD], [PAD]
    if block.number == 0:
        middle = [PAD, "adapter", "ffn_skip", PAD]
    elif block.number == graph.last:
        middle, end = [PAD, "ffn_skip", "deep_scale", "lateral_scale"], [PAD, "head"]
    elif block.ascends:
        middle = ["narrow", *(["ffn_skip"] if block.heads > 1 else middle), "lateral_scale"]
    elif block.descends:
        end = ["widen"] if block.heads > 1 else ["widen", PAD]
    return [*feed, *middle, "qkv", "prior", "scales", "project", "attn_skip", *end]


def _lengths(block: Block) -> dict[str, int]:
    """The bytes that each role takes in a block of this width."""
    c, heads = block.channels, block.heads
    lengths = {"expand": heads * c * 128, "contract": heads * 128 * 32, "merge": c * c, "project": c * c}
    lengths |= {"qkv": 3 * c * c, "widen": 2 * c * c, "narrow": 2 * c * c, "adapter": 1024, "head": 1024, PAD: 16}
    lengths |= {"prior": 8192 * heads, "scales": -(-heads // 4) * 16}
    return lengths | dict.fromkeys(("ffn_skip", "attn_skip", "lateral_scale", "deep_scale"), 2 * c)


def _layer_lengths(graph: Graph, block: Block) -> list[int]:
    """The bytes in each of a block's records."""
    c, n = block.channels, _lengths(block)
    if block.level < 5:
        return [sum(n[role] for role in _roles(graph, block))]
    projection = n["project"] + n["attn_skip"]
    if block.level == 6:
        return [4 * c * c + n[PAD], 4 * c * c + n["ffn_skip"], n["scales"] + n["qkv"], 2, projection]
    if block.ascends:
        return [n["narrow"] + n["lateral_scale"]]
    layers = [2 * c * c, n["merge"] + n["ffn_skip"], n["qkv"] + n["prior"] + n["scales"], projection]
    return [*layers, n["widen"] + n[PAD]] if block.descends else layers


def _layout(graph: Graph, block: Block) -> Iterator[tuple[str, bytes | None]]:
    """Each role of a live block in order, with its bytes if they are not trained."""
    for role in _roles(graph, block):
        if (block.number, role) in graph.shapes:
            yield role, None
        elif role == "lateral_scale":
            yield role, struct.pack("<e", 1) * block.channels
        else:
            # Besides the pads, these are the ways to the level below the deepest and back. Zeros there make it dead.
            yield role, bytes(_lengths(block)[role])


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
    graph, twin = weights.graph, Twin(copy.deepcopy(weights).cpu())
    p = twin.stored(twin.halves())

    def pack(block: Block, role: str) -> bytes:
        part = p[block.number, role]
        at, places, kind = _packing(role, part.shape)
        return torch.zeros(places).scatter(0, at, part.flatten()).to(kind).view(torch.uint8).numpy().tobytes()

    return {b.number: b"".join(fixed or pack(b, role) for role, fixed in _layout(graph, b)) for b in graph.live}


def write_container(weights: Weights, path: Path) -> None:
    """Writes the whole model, as a file that `velatura --model` takes."""
    graph = weights.graph
    layers = {block.number: [bytes(length) for length in _layer_lengths(graph, block)] for block in graph.blocks}
    layers |= {number: [data] for number, data in live_records(weights).items()}
    named = {f"block{block}.layer{i}.layer": data for block in layers for i, data in enumerate(layers[block])}
    named[f"block{graph.last}.layer0.blend_scale"] = struct.pack("<e", graph.blend_scale)
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(struct.pack("<Q", 8 + sum(len(name) + len(data) + 56 for name, data in named.items())))
        for name, data in named.items():
            sizes = struct.pack("<QQQI", len(data) + 40, len(data) + 40, len(data), 1)
            file.writelines([struct.pack("<Q", len(name)), name.encode(), sizes, data])
            file.write(struct.pack("<QQI", 0, 1, len(data) // 2))


def write_packed(weights: Weights, path: Path) -> None:
    """Writes the form that the library embeds: the live records and `blend_scale`, end to end, as a zlib stream."""
    data = b"".join(live_records(weights).values()) + struct.pack("<e", weights.graph.blend_scale)
    with replacing(path) as temporary:
        temporary.write_bytes(zlib.compress(data, 9))


def read_packed(path: Path) -> Weights:
    """The inverse of `write_packed`. The length tells the graph. The wiring is fixed, and all else is free."""
    cure = "give a weights.zlib or weights.pt that training wrote"
    try:
        data = bytearray(zlib.decompress(path.read_bytes()))
    except (OSError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {error}; {cure}") from error
    graphs = {sum(_layer_lengths(graph, block)[0] for block in graph.live) + 2: graph for graph in GRAPHS}
    if len(data) not in graphs:
        raise InputError(f"{path} holds some other data; {cure}")
    weights = Weights(graphs[len(data)])
    graph, p, offset = weights.graph, weights.parts(), 0
    for block in graph.live:
        for role, fixed in _layout(graph, block):
            if not fixed:
                part = p[block.number, role][:, :4] if role == "head" else p[block.number, role]
                at, places, kind = _packing(role, part.shape)
                part.copy_(torch.frombuffer(data, dtype=kind, count=places, offset=offset).float()[at].view(part.shape))
            offset += _lengths(block)[role]
    p[graph.last, "head"][:, :4] /= torch.tensor(graph.head_gains)
    start.fix_wiring(weights)
    weights.fix_filter()
    return weights
