"""What the model card promises, through `velatura render`, on a scene that the model was not trained on."""

import pytest
import torch
from torch.nn.functional import interpolate

from velatura_training import filters, jpeg, metrics, pictures
from velatura_training.command import Command


@pytest.fixture(scope="module")
def render(program):
    return Command(program, "built-in").render


@pytest.fixture(scope="module")
def small(courtyard):
    return filters.eight_bits(interpolate(courtyard, 160, mode="bicubic", antialias=True))


@pytest.fixture(scope="module")
def soft(render, small):
    return render(small, 0, 0, "--upscale", "2", "--intensity", "0")


def test_it_restores_an_enlarged_picture(render, small, soft, courtyard):
    assert metrics.psnr(render(small, 0, 0.5, "--upscale", "2"), courtyard) > metrics.psnr(soft, courtyard) + 2


def test_it_restores_a_jpeg(render, courtyard):
    saved = jpeg.compress(courtyard, torch.full((1, 1, 1, 1), 30.0), torch.tensor(True))
    assert metrics.psnr(render(saved, 0, 0.5), courtyard) > metrics.psnr(saved, courtyard) + 1


def test_at_zero_it_leaves_the_picture_alone(render, soft):
    assert metrics.psnr(render(soft, 0, 0), soft) > 45


@pytest.mark.parametrize(("tone", "structure"), [(1, 0), (0, 1)])
def test_each_control_rises_and_levels_off(render, soft, tone, structure):
    changes = [float((render(soft, tone * k, structure * k) - soft).abs().mean()) for k in (0.5, 1, 2, 4, 30)]
    assert 0 < changes[0] < changes[1] < changes[2] < changes[3] == changes[4] < 0.08


def test_the_seed_changes_natural_texture_and_not_a_faithful_picture(render, soft):
    faithful, natural = (render(soft, 0, k, "--seed", "7") - render(soft, 0, k) for k in (0.5, 1))
    assert not faithful.any()
    assert natural.square().mean().sqrt() > 1 / 255


def short_of(reason):
    """A bound that built-in-1 keeps, and that built-in does not yet."""
    return ["built-in-1", pytest.param("built-in", marks=pytest.mark.xfail(reason=reason))]


def half_masked(render, soft, folder):
    mask = torch.ones(3, 320, 320)
    mask[1:, :, 163:] = 0
    pictures.to_image(mask).save(folder / "mask.png")
    return render(soft, 1, 1, "--mask", str(folder / "mask.png"))


def test_both_controls_follow_the_mask(render, soft, tmp_path):
    masked, whole = half_masked(render, soft, tmp_path), render(soft, 1, 1)
    assert metrics.psnr(masked[..., :160], whole[..., :160]) > metrics.psnr(soft[..., :160], whole[..., :160]) + 10
    assert metrics.psnr(masked[..., 166:], soft[..., 166:]) > 45


@pytest.mark.parametrize("model", short_of("it judges the damage from pixels far around, masked ones too"))
def test_a_mask_does_not_reach_beyond_its_edge(program, model, soft, tmp_path):
    render = Command(program, model).render
    assert metrics.psnr(half_masked(render, soft, tmp_path)[..., :160], render(soft, 1, 1)[..., :160]) > 45


@pytest.mark.parametrize("model", ["built-in-1", "built-in"])
def test_flat_colours_show_no_grid_and_no_cast(program, model):
    colours = torch.tensor([[0, 0, 0], [255, 255, 255], [128, 128, 128], [30, 90, 230], [240, 40, 20]]) / 255
    flat = colours[..., None, None].expand(-1, -1, 64, 64)
    change = 255 * (Command(program, model).render(flat, 1, 1) - flat)
    assert change.abs().max() < 1.5
    assert model == "built-in-1" or change.square().mean((2, 3)).sqrt().max() < 1


def test_history_steadies_a_picture_and_is_dropped_at_a_cut(render, soft):
    noisy = filters.eight_bits(soft + 0.006 * torch.randn(3, 1, 320, 320).expand(-1, 3, -1, -1))
    frames = torch.cat([noisy, soft.flip(2)])
    alone, kept = render(frames, 1, 1), render(frames, 1, 1, pan="0,0")
    assert (kept[2] - kept[1]).abs().mean() < 0.8 * (alone[2] - alone[1]).abs().mean()
    ghost, old = kept[3] - alone[3], kept[2] - alone[3]
    assert abs((ghost * old).sum() / old.square().sum()) < 0.01
