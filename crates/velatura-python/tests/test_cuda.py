"""CUDA arrays against the host path."""

import importlib
import os

import pytest
import velatura
from numpy.testing import assert_array_equal

IS_REQUIRED = "VELATURA_REQUIRE_CUDA" in os.environ
torch = importlib.import_module("torch") if IS_REQUIRED else pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not IS_REQUIRED and not torch.cuda.is_available(), reason="PyTorch sees no NVIDIA GPU")
STALL_CYCLES = 200_000_000


@pytest.mark.parametrize("dtype", ["uint8", "float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("channels", [3, 4])
def test_tensors_give_the_host_paths_values(picture, dtype, channels):
    source = torch.from_numpy(picture(133, 217, channels))
    source = source if dtype == "uint8" else (source / 255).to(getattr(torch, dtype))
    mask = torch.from_numpy(picture(9, 9)[..., 0] > 100)
    expected = velatura.render(source, mask=mask, style=1)
    for tensor in (source.cuda(), source.cuda().permute(2, 0, 1).contiguous().permute(1, 2, 0)):
        result = velatura.render(tensor, mask=mask.cuda(), style=1)
        assert result.is_cuda and result.dtype == source.dtype and torch.equal(result.cpu(), expected)


def test_frames_follow_a_slow_producer_on_a_side_stream_and_do_not_wait(picture):
    frames = [torch.from_numpy(picture(360, 640, seed=seed)) for seed in range(6)]
    host, renderer, side = velatura.Renderer(), velatura.Renderer(), torch.cuda.Stream()
    expected = [host.render(frame, motion="still", reset=n == 0) for n, frame in enumerate(frames)]
    staged, results = [frame.cuda() for frame in frames], []
    buffer = renderer.render(staged[0])
    renderer.render(buffer, motion="still")
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        for n, frame in enumerate(staged):
            torch.cuda._sleep(STALL_CYCLES)
            buffer.copy_(frame)
            results.append(renderer.render(buffer, motion="still", reset=n == 0).clone())
            buffer.zero_()
        assert not side.query()
    # Its memory must outlast the frames that are still to run.
    renderer.close()
    side.synchronize()
    assert all(torch.equal(result.cpu(), wanted) for result, wanted in zip(results, expected, strict=True))


def test_a_named_stream_waits_for_the_current_one_and_nothing_is_allocated(picture):
    source, side, renderer = torch.from_numpy(picture(360, 640)), torch.cuda.Stream(), velatura.Renderer()
    staged = source.cuda()
    buffer = renderer.render(staged)
    allocations = torch.cuda.memory_stats()["allocation.all.allocated"]
    torch.cuda._sleep(STALL_CYCLES)
    buffer.copy_(staged)
    assert renderer.render(buffer, out=buffer, stream=side.cuda_stream) is buffer
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == allocations
    side.synchronize()
    assert torch.equal(buffer.cpu(), velatura.render(source))


def test_a_lent_tensor_is_let_go(picture):
    before = torch.cuda.memory_allocated()
    velatura.render(torch.from_numpy(picture()).cuda().float().div(255).requires_grad_())
    assert torch.cuda.memory_allocated() == before


def test_cupy_arrays_work_on_their_stream(picture):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        result = velatura.render(cupy.asarray(picture())).get()
    assert_array_equal(result, velatura.render(picture()))


def test_refusals_say_why(picture):
    tensor = torch.from_numpy(picture()).cuda()
    for options, words in [({"mask": picture()}, "mask is not"), ({"motion": "estimate"}, "host memory only")]:
        with pytest.raises(velatura.InputError, match=words):
            velatura.Renderer().render(tensor, **options)
    with pytest.raises(velatura.UnavailableError, match="CUDA"):
        velatura.render(tensor, backend="cpu")


def test_an_upscaled_tensor_has_the_host_paths_values(picture):
    source = torch.from_numpy(picture(33, 47, 4))
    result = velatura.render(source.cuda(), upscale=2)
    assert result.shape == (66, 94, 4) and torch.equal(result.cpu(), velatura.render(source, upscale=2))
