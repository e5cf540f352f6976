"""What the model card promises, through `velatura render`, on a scene that the model was not trained on."""

import pytest
import torch

from velatura_training import degrade, filters, metrics, pictures
from velatura_training.command import Command


@pytest.fixture(scope="module")
def render(program):
    return Command(program, "built-in").render


@pytest.fixture(scope="module")
def soft(courtyard):
    return degrade.eight_bits(filters.blur(courtyard, 0.8))


def test_it_restores_a_soft_picture(render, soft, courtyard):
    assert metrics.psnr(render(soft, 0, 1), courtyard) > metrics.psnr(soft, courtyard) + 2


def test_at_zero_it_leaves_the_picture_alone(render, soft):
    assert metrics.psnr(render(soft, 0, 0), soft) > 45


@pytest.mark.parametrize(("tone", "structure"), [(1, 0), (0, 1)])
def test_each_control_rises_and_levels_off(render, soft, tone, structure):
    changes = [float((render(soft, tone * k, structure * k) - soft).abs().mean()) for k in (0.5, 1, 2, 4, 30)]
    assert 0 < changes[0] < changes[1] < changes[2] < changes[3] == changes[4] < 0.08


def test_both_controls_follow_the_mask(render, soft, tmp_path):
    mask = torch.ones(3, 320, 320)
    mask[1:, :, 163:] = 0
    pictures.to_image(mask).save(tmp_path / "mask.png")
    masked, whole = render(soft, 1, 1, "--mask", str(tmp_path / "mask.png")), render(soft, 1, 1)
    assert metrics.psnr(masked[..., :160], whole[..., :160]) > 45
    assert metrics.psnr(masked[..., 166:], soft[..., 166:]) > 45


def test_flat_colours_show_no_grid_and_no_cast(render):
    colours = torch.tensor([[0, 0, 0], [255, 255, 255], [128, 128, 128], [30, 90, 230], [240, 40, 20]]) / 255
    flat = colours[..., None, None].expand(-1, -1, 64, 64)
    assert (render(flat, 1, 1) - flat).abs().max() < 1.5 / 255


def test_history_steadies_a_picture_and_is_dropped_at_a_cut(render, soft):
    noisy = degrade.eight_bits(soft + 0.006 * torch.randn(3, 1, 320, 320).expand(-1, 3, -1, -1))
    frames = torch.cat([noisy, soft.flip(2)])
    alone, kept = render(frames, 1, 1), render(frames, 1, 1, pan="0,0")
    assert (kept[2] - kept[1]).abs().mean() < 0.8 * (alone[2] - alone[1]).abs().mean()
    ghost, old = kept[3] - alone[3], kept[2] - alone[3]
    assert abs((ghost * old).sum() / old.square().sum()) < 0.01
