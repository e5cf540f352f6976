"""Faults in what the user gave, and writing files so that an interruption loses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """Its message names the cause and the cure."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary name, and renames it to `path` once it is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".partial-{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
