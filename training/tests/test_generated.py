"""Generated pictures are repeatable, sharp and anti-aliased."""

import math
import random

import numpy as np
import pytest
from PIL import Image

from velatura_training import generated
from velatura_training.files import InputError
from velatura_training.generated_paint import Canvas, coverage, warp

PHOTOGRAPHS = [Image.frombytes("RGB", (12, 9), random.Random(n).randbytes(324)).resize((200, 150)) for n in range(2)]


def test_a_picture_depends_on_its_seed_alone():
    first = [generated.picture(seed, PHOTOGRAPHS, [], 96) for seed in range(24)]
    assert {(image.mode, image.size) for image in first} == {("RGB", (96, 96))}
    assert len({image.tobytes() for image in first}) == len(first)
    for seed in (3, 2, 1, 0):
        assert generated.picture(seed, PHOTOGRAPHS, [], 96).tobytes() == first[seed].tobytes()


@pytest.mark.parametrize("seed", range(4))
def test_every_kind_has_detail_that_enlargement_loses(seed):
    image = generated.picture(seed, PHOTOGRAPHS, [], 256)
    lost = np.asarray(image, float) - np.asarray(image.reduce(2).resize(image.size), float)
    assert np.sqrt(np.mean(lost**2)) > 2


def test_the_smallest_picture_from_a_tiny_grey_photograph():
    for seed in range(40):
        assert generated.picture(seed, [Image.new("L", (1, 1), 90)], [], generated.SMALLEST_SIZE).mode == "RGB"


def test_a_mask_has_the_area_of_its_shape_and_a_soft_edge():
    disc = [(40 + 30 * math.cos(k * math.tau / 90), 40 + 30 * math.sin(k * math.tau / 90)) for k in range(90)]
    mask = np.asarray(coverage(disc, 100)[1]) / 255
    assert mask.sum() == pytest.approx(math.pi * 30**2, rel=0.015)
    assert ((mask > 0) & (mask < 1)).sum() > 150
    assert coverage(disc, 8) is None


def test_a_canvas_keeps_its_background_and_whole_pixel_edges():
    canvas = Canvas(PHOTOGRAPHS[0])
    canvas.box(5, 7, 30, 8, (255, 0, 0))
    wanted = np.array(PHOTOGRAPHS[0])
    wanted[7, 5:30] = 255, 0, 0
    assert np.array_equal(np.asarray(canvas.finish()), wanted)


def test_a_warp_puts_the_corners_where_they_are_asked_for():
    turned = warp(PHOTOGRAPHS[0], [(150, 0), (150, 200), (0, 200), (0, 0)], (150, 200))
    wanted = PHOTOGRAPHS[0].transpose(Image.Transpose.ROTATE_270)
    assert np.abs(np.asarray(turned, int) - np.asarray(wanted, int)).max() <= 1


def test_bad_input_is_named(tmp_path):
    with pytest.raises(InputError, match="give at least one"):
        generated.picture(0, [], [])
    with pytest.raises(InputError, match="at least 32"):
        generated.picture(0, PHOTOGRAPHS, [], 8)
    (tmp_path / "broken.ttf").write_text("not a font")
    with pytest.raises(InputError, match="broken.ttf"):
        generated.picture(1, PHOTOGRAPHS, [tmp_path / "broken.ttf"], 96)
