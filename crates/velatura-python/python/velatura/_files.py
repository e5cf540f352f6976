"""Files, folders and video."""

import json
import logging
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from . import _native
from ._native import Model

Name = str | os.PathLike[str]

_log = logging.getLogger("velatura")


def _text(value: object) -> str:
    """A value as it would be typed after the command's flag."""
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Iterable):
        return ",".join(_text(item) for item in value)
    return str(value).lower()


def render_file(
    source: Name | Iterable[Name],
    output: Name,
    *,
    model: Model | Name | None = None,
    preset: Name | None = None,
    overwrite: bool = False,
    resume: bool = False,
    recursive: bool = False,
    progress: Callable[[int, int | None, str], object] | None = None,
    **settings: object,
) -> list[dict[str, Any]]:
    """Renders pictures, videos, folders or sequences as `velatura render` does, and returns the `files` of its JSON.

    `settings` are the command's flags, with `_` for `-`, and `from_` for `--from`. They override those of `preset`.

    `progress` gets a count, its total if that is known, and "files" or "frames". An exception in it, like Ctrl-C, stops
    the job in order, so that `resume=True` can continue it.

    A file that fails stops no other. The first failure is raised at the end, with every file in its `files`.
    """
    inputs = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not isinstance(model, Model):
        settings["model"], model = model, None
    given = [(name.removesuffix("_"), _text(value)) for name, value in settings.items() if value is not None]
    text, failure = _native.render_file(
        inputs, output, model, preset, given, overwrite, resume, recursive, progress or (lambda *_: None), _log.info
    )
    report = json.loads(text)
    for warning in report["warnings"]:
        warnings.warn(warning, stacklevel=2)
    files: list[dict[str, Any]] = report["files"]
    if failure is not None:
        failure.files = files
        raise failure
    return files
