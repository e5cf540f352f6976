"""The parts of the first block that must be exact."""

import pytest
import torch

from velatura_training import frame, records, start, wiring
from velatura_training.graph import CODE_ROLES
from velatura_training.scalar import nearest_code, window_exp
from velatura_training.twin import Twin
from velatura_training.weights import LARGEST_WEIGHT


@pytest.fixture(scope="module")
def trained(built_in):
    return Twin(records.read_packed(built_in))


def first_block(twin, colour, structure, auto=False):
    noise = torch.randn(len(colour), 1, 32, 32, generator=torch.Generator().manual_seed(1))
    settings = (torch.tensor(x) for x in (structure, structure, auto))
    return twin._first(twin.stored(twin.halves()), frame.lanes(colour, colour, noise, *settings))


def test_the_rows_of_the_filter_add_up_to_exactly_their_marks(trained):
    weights = start.fresh()
    weights.parts()[0, "prior"].normal_(0, 2)
    wiring.settle_filter(weights)
    for twin in (Twin(weights), trained):
        e = window_exp(twin.stored(twin.halves())[0, "prior"][0])
        sums = nearest_code(e / e.sum(1, keepdim=True)).sum(1).view(8, 8)
        assert torch.equal(256 * sums, 248.0 - torch.tensor(wiring.KINDS).repeat(2, 2))


def test_every_pixel_is_marked_with_its_place_whatever_its_colour(trained):
    marks = first_block(trained, torch.rand(2, 3, 32, 32), 1.0)[..., list(wiring.MARKED)]
    assert (marks - wiring.MARKS[torch.tensor(wiring.KINDS).repeat(8, 8)]).abs().max() < 0.01


def test_the_ramps_hold_luma_to_half_a_level(trained):
    grey = torch.linspace(0, 1, 1024).view(1, 1, 32, 32)
    ramps = nearest_code(first_block(trained, grey.expand(1, 3, -1, -1), 1.0)[..., list(wiring.AXES[0].ramps)])
    assert (ramps.mean(-1) / wiring.RAMP_LEAVING / 2 + 0.5 - grey[0]).square().mean().sqrt() < 0.5 / 255


@pytest.mark.parametrize(("structure", "spread"), [(-2.0, 0), (0.0, 0), (0.5, 0), (1.0, 0.45), (30.0, 0.45)])
def test_noise_passes_only_above_faithful(trained, structure, spread):
    noise = first_block(trained, torch.rand(1, 3, 32, 32), structure)[..., wiring.NOISE]
    assert float(noise.std()) == pytest.approx(spread, rel=0.1)


@pytest.mark.parametrize("setting", [0.0, 0.3, 0.9, 1.0, 30.0])
def test_auto_mask_changes_nothing(trained, setting):
    colour = torch.rand(1, 3, 32, 32)
    off, on = (first_block(trained, colour, setting, auto) for auto in (False, True))
    assert torch.equal(off, on)


def test_no_weight_is_larger_than_other_runtimes_take(trained):
    for weights in (start.fresh(), trained.weights):
        assert max(x.abs().max() for (_, role), x in weights.parts().items() if role in CODE_ROLES) <= LARGEST_WEIGHT
