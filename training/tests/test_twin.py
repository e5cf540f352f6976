"""The twin against the Rust engine, and the fused kernels against the twin."""

import pytest
import torch

from velatura_training import blocks, degrade, filters, frame, headroom, records, start, wiring
from velatura_training.command import Command
from velatura_training.twin import Twin
from velatura_training.weights import parts


def distance(found, expected):
    return float((found - expected).detach().norm() / expected.detach().norm())


def scrambled():
    """Every parameter differs from its neighbours, so that one stored in the wrong place shows."""
    weights = start.fresh()
    for (block, role), part in parts(weights.values).items():
        if role == "prior":
            part.normal_(0, 1)
        elif block and (role.endswith(("skip", "scale", "scales"))):
            part *= torch.rand_like(part) + 0.5
        elif role == "narrow":
            part *= 3
    parts(weights.values)[30, "head"][:, :3] *= 25
    # These queries and keys overflow in the engine unless they are shortened.
    parts(weights.values)[30, "qkv"][:, :64] *= 256
    wiring.settle_filter(weights)
    weights.settle(1)
    headroom.shorten(weights)
    return weights


@pytest.mark.parametrize("model", ["built-in", "scrambled"])
def test_twin_matches_the_engine_with_and_without_history(model, built_in, program, courtyard, tmp_path):
    weights = records.read_packed(built_in) if model == "built-in" else scrambled()
    if model == "scrambled":
        records.write_container(weights, tmp_path / model)
        model = str(tmp_path / model)
    frames = degrade.eight_bits(torch.cat([filters.blur(courtyard, width) for width in (1.0, 0.8)]))
    found = Command(program, model).render(frames, 0.5, 2, "--precision", "exact", "--backend", "cpu", pan="0,0")

    history = frames[:1]
    for index, colour in enumerate(frames.split(1)):
        lanes = frame.lanes(colour, history, torch.tensor(0.5), torch.tensor(2.0), torch.tensor(False))
        picture, logit = frame.compose(colour, Twin(weights)(lanes))
        history = frame.blend(picture.clamp(0, 1), logit, history, torch.tensor(index))
        # Sums that round differently flip codes: the engine's own two precisions are 0.08 apart on the built-in model.
        assert distance(history - colour, found[index] - colour) < 0.1


def test_packed_weights_read_back_unchanged(tmp_path):
    weights = scrambled()
    records.write_packed(weights, tmp_path / "weights.zlib")
    assert records.live_records(records.read_packed(tmp_path / "weights.zlib")) == records.live_records(weights)


@pytest.mark.parametrize("channels", [32, 64])
@pytest.mark.parametrize(("name", "last"), [("feed", True), ("feed", False), ("attend", 1.0), ("attend", 0.0)])
def test_fused_kernels_match_the_plain_ones_and_their_gradients(channels, name, last):
    pytest.importorskip("triton")
    from velatura_training import fused

    device, heads = "cuda" if torch.cuda.is_available() else "cpu", channels // 32

    def drawn(spread, *shape):
        return (spread * torch.randn(shape, device=device)).half().float().requires_grad_()

    x, square, skip = drawn(1, 2, 12, 20, channels), drawn(0.2, channels, channels), drawn(1, channels)
    if name == "feed":
        weights, rest = blocks.Feed(drawn(0.2, heads, channels, 128), drawn(0.1, heads, 128, 32), square, skip), [last]
    else:
        qkv, prior = drawn(0.2, channels, 3 * channels), drawn(2, heads, 64, 64)
        weights = blocks.Attention(qkv, prior, drawn(2, heads), square, skip)
        rest = [(4, 0) if last else (0, 4), torch.tensor([last], device=device)]
    slope, results = torch.randn_like(x), []
    for module in (fused, blocks):
        y = getattr(module, name)(x, weights, *rest)
        results.append([y, *torch.autograd.grad(y, [x, *weights], slope, allow_unused=True)])
    assert max(distance(found, plain) for found, plain in zip(*results, strict=True) if plain is not None) < 0.02
