"""What the nodes ask of ComfyUI. Outside it, as in a script, they do without."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

BASE_BYTES = 512 << 20
"""The largest model's weights, the kernels and a context."""
BYTES_PER_PIXEL = 256
"""Of the output: the network's activations, history, and frames of floats, with room to spare."""


def module(name: str) -> ModuleType | None:
    """One of ComfyUI's own, if this runs in it."""
    return importlib.import_module(name) if "comfy" in sys.modules else None


def model_folders() -> list[Path]:
    """models/velatura, and those that extra_model_paths.yaml adds under that name."""
    paths = module("folder_paths")
    if paths is None:
        return []
    usual = str(Path(paths.models_dir) / "velatura")
    if usual not in paths.folder_names_and_paths.get("velatura", [()])[0]:
        paths.add_model_folder_path("velatura", usual)
    return [Path(folder) for folder in paths.get_folder_paths("velatura")]


def make_room(backend: str, pixels: int) -> int | None:
    """Has ComfyUI free enough of its GPU for results of this size, and gives its number unless it is the first."""
    memory = module("comfy.model_management")
    if memory is None or backend == "cpu":
        return None
    device = memory.get_torch_device()
    if device.type == "cpu":
        return None
    memory.free_memory(BASE_BYTES + BYTES_PER_PIXEL * pixels, device)
    # What PyTorch keeps for itself counts as free there, but Velatura does not allocate through PyTorch.
    memory.soft_empty_cache()
    # To name a device rules out all others, so the first is left to the usual choice, which can pass over an old card.
    is_nvidia = device.type == "cuda" and backend != "wgpu" and memory.is_nvidia()
    return device.index if is_nvidia and device.index else None


def progress() -> Callable[[int, int | None], None]:
    """A function that moves ComfyUI's bar to a count out of a total, and raises if the user has cancelled."""
    memory, utilities = module("comfy.model_management"), module("comfy.utils")
    if memory is None or utilities is None:
        return lambda count, total: None
    bar = utilities.ProgressBar(1)

    def report(count: int, total: int | None) -> None:
        # The bar checks this too, but skips updates that come quickly.
        memory.throw_exception_if_processing_interrupted()
        bar.update_absolute(count, max(total or 0, count, 1))

    return report
