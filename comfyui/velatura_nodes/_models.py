"""The list of models, and the last one that was loaded."""

import functools
import os
from pathlib import Path

import velatura

from . import _host

DEFAULT = "default"
BUILT_IN = ("built-in", "built-in-1")
SUFFIXES = (".model", ".dll", ".safetensors", ".bin")


def _stored() -> dict[str, Path]:
    """The models in ComfyUI's folders, by their names in the list."""
    found: dict[str, Path] = {}
    for root in _host.model_folders():
        for folder, inner, files in os.walk(root, followlinks=True):
            paths = [Path(folder, name) for name in files if name.lower().endswith(SUFFIXES)]
            if "manifest.json" in files:
                paths = [Path(folder, "manifest.json")]
                inner.clear()
            for path in paths:
                found.setdefault(path.relative_to(root).as_posix(), path)
    return found


def names() -> list[str]:
    return [DEFAULT, *BUILT_IN, *sorted(_stored())]


def source(model: str, model_name: str) -> str | None:
    """What the two widgets name: a path or a built-in model, or None for the default one."""
    # Windows puts quotes around a path that is copied.
    if typed := model.strip().strip('"'):
        return typed
    if model_name == DEFAULT:
        return None
    if model_name in BUILT_IN:
        return model_name
    if path := _stored().get(model_name):
        return str(path)
    raise velatura.ModelError(f"{model_name} is not in models/velatura: put it there, or choose another model")


def stamp(source: str | None) -> str:
    """A text that changes when the model's files do."""
    source = source or os.environ.get("VELATURA_MODEL")
    if not source or source in BUILT_IN or not Path(source).exists():
        return ""
    path = Path(source)
    path = path.parent if path.name == "manifest.json" else path
    # A model's directory may have one of tensors in it.
    files = [*path.glob("*"), *path.glob("*/*")] if path.is_dir() else [path]
    return repr([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files) if file.is_file()])


@functools.lru_cache(maxsize=1)
def _load(source: str | None, _stamp: str) -> velatura.Model:
    return velatura.Model(source)


def load(source: str | None) -> velatura.Model:
    return _load(source, stamp(source))
