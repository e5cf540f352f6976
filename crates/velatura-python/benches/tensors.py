"""What a PyTorch CUDA tensor in and out costs over the network's own time. VELATURA names the command."""

import json
import os
import statistics
import subprocess
import time

import torch
import velatura

MODEL, WIDTH, HEIGHT, FRAMES = "test-large", 1920, 1080, 200


def milliseconds(renderer: velatura.Renderer, tensor: torch.Tensor, frames: int) -> float:
    """The wall time of each of some frames, from the first call until the GPU is done."""
    start = time.perf_counter()
    for _ in range(frames):
        renderer.render(tensor)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1000 / frames


def main() -> None:
    line = [os.environ.get("VELATURA", "velatura"), "bench", "--json", "--model", MODEL, "--size", f"{WIDTH}x{HEIGHT}"]
    network = json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)["sizes"][0]["network"][
        "median_ms"
    ]
    print(f"{torch.cuda.get_device_name()}, {MODEL} at {WIDTH}x{HEIGHT}: the network takes {network:.3f} ms")
    renderer = velatura.Renderer(MODEL, backend="cuda")
    for dtype, channels in [(torch.uint8, 3), (torch.uint8, 4), (torch.float16, 3), (torch.float32, 3)]:
        source = torch.rand(HEIGHT, WIDTH, channels, generator=torch.Generator().manual_seed(1))
        source = (source * 255 if dtype == torch.uint8 else source).to(dtype)
        tensor = source.cuda()
        if not torch.equal(renderer.render(tensor).cpu(), renderer.render(source)):
            raise SystemExit(f"{dtype} differs from the host path")
        milliseconds(renderer, tensor, FRAMES)
        alone = statistics.median(milliseconds(renderer, tensor, 1) for _ in range(FRAMES))
        queued = milliseconds(renderer, tensor, FRAMES)
        print(
            f"{dtype} x{channels}: {alone - network:+.3f} ms waiting for each frame, {queued - network:+.3f} ms queued"
        )


if __name__ == "__main__":
    main()
