"""`velatura render` over a Ray cluster. The command cuts the work into shares and renders them; Ray hands them out."""

import argparse
import contextlib
import functools
import json
import logging
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from ._errors import Error, InputError, UnavailableError

__all__ = ["main", "render"]

Json = dict[str, Any]
RETRIES = 3
PASSING_ERRORS = ("died", "interrupted")
"""The kinds of error after which another attempt may do better."""


class _Died(Error):
    """The command was killed, so another attempt may do better."""


def _command() -> str:
    found = os.environ.get("VELATURA") or shutil.which("velatura", path=sysconfig.get_path("scripts"))
    found = shutil.which(found or "velatura")
    if found is None:
        raise UnavailableError("the velatura command was not found: put it on every machine's PATH")
    return found


def _cause(errors: str) -> str:
    return errors.rpartition("error: ")[2].strip()


@dataclass(frozen=True)
class _Render:
    """A command line, and what it depends on."""

    arguments: list[str]
    folder: str
    environment: dict[str, str]

    def start(self, flag: str, errors: Any) -> "subprocess.Popen[bytes]":
        command, pipe = [_command(), "render", flag, *self.arguments], subprocess.PIPE
        if not Path(self.folder).is_dir():
            raise UnavailableError(f"a worker has no {self.folder}: all machines must see the same folders")
        environment = os.environ | self.environment
        return subprocess.Popen(command, cwd=self.folder, env=environment, stdin=pipe, stdout=pipe, stderr=errors)

    def call(self, flag: str, share: Json | None = None) -> tuple[int, bytes, str]:
        """The status, the output and the errors. The input stays open, and its end tells the command that we died."""
        with tempfile.TemporaryFile() as errors, self.start(flag, errors) as process:
            assert process.stdin and process.stdout
            if share is not None:
                with contextlib.suppress(BrokenPipeError):
                    process.stdin.write(json.dumps(share).encode() + b"\n")
                    process.stdin.flush()
            output, status = process.stdout.read(), process.wait()
            errors.seek(0)
            return status, output, errors.read().decode(errors="replace")


def _run_share(job: _Render, share: Json) -> tuple[list[Json], str]:
    """What the command says of each file, and its notes."""
    status, output, errors = job.call("--share", share)
    if status not in (0, 1, 2):
        raise _Died(f"the command died with status {status}")
    if not output:
        raise Error(_cause(errors))
    report = json.loads(output)
    for outcome in [report, *report["files"]]:
        if outcome.get("error_kind") in PASSING_ERRORS:
            raise _Died(outcome["error"])
    if report["error"] is not None:
        raise Error(report["error"])
    return report["files"], errors


def _resources(ray: Any, gpus: float | None, cpus: int | None) -> tuple[float, int]:
    """One GPU for each renderer. In a cluster without any, one machine."""
    gpus = min(1, ray.cluster_resources().get("GPU", 0)) if gpus is None else gpus
    sizes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    return gpus, cpus or (1 if gpus else min((size for size in sizes if size), default=1))


def _connect(address: str | None) -> Any:
    try:
        import ray
    except ImportError as error:
        raise UnavailableError("Ray is not installed: pip install 'velatura[ray]'") from error
    if not ray.is_initialized():
        try:
            ray.init(address=address or "auto", logging_level=logging.ERROR)
        except ConnectionError as error:
            raise UnavailableError(
                "no Ray cluster answers: start one with `ray start --head`, or give its address"
            ) from error
    return ray


def _results(ray: Any, task: Any, job: _Render, groups: list[Json], note: Callable[[str], None]) -> Iterator[Json]:
    def outcome(share: Json, get: Callable[[], tuple[list[Json], str]]) -> list[Json]:
        try:
            files, errors = get()
        except (Error, ray.exceptions.RayError) as error:
            return [{"input": share["name"], "status": "failed", "error": str(getattr(error, "cause", None) or error)}]
        for line in errors.splitlines():
            if not line.startswith("error: "):
                note(line)
        return files

    def join(share: Json) -> list[Json]:
        return outcome(share, lambda: _run_share(job, share))

    shared = ray.put(job)
    running = {task.remote(shared, share): (group, share) for group in groups for share in group["shares"]}
    try:
        for group in groups:
            group["left"] = len(group["shares"])
            if group["then"] and not group["left"]:
                yield from join(group["then"])
        while running:
            (ready,), _ = ray.wait(list(running))
            group, share = running.pop(ready)
            files = outcome(share, functools.partial(ray.get, ready))
            if group["then"] is None or any(file["status"] != "done" for file in files):
                yield from files
                continue
            note(f"{share['name']} is done")
            group["left"] -= 1
            if not group["left"]:
                yield from join(group["then"])
    finally:
        for unfinished in running:
            ray.cancel(unfinished, force=True)


def render(
    arguments: Sequence[str | os.PathLike[str]],
    *,
    address: str | None = None,
    gpus: float | None = None,
    cpus: int | None = None,
    batch: int = 32,
    segment: float = 30.0,
    note: Callable[[str], None] = lambda _: None,
    progress: Callable[[Json], None] = lambda _: None,
) -> list[Json]:
    """Runs `velatura render` with these arguments, and returns the `files` of its `--json`, in the order they ended.

    A file that fails is in the list, and stops no other. `note` gets each new line of notes, and `progress` each file.
    """
    seen: set[str] = set()

    def note_once(line: str) -> None:
        if line not in seen:
            seen.add(line)
            note(line)

    if (gpus or 0) < 0 or (cpus is not None and cpus < 1):
        raise InputError("a renderer needs at least 0 GPUs and 1 CPU")
    environment = {"VELATURA_MODEL": os.environ.get("VELATURA_MODEL", "")}
    job = _Render([os.fspath(argument) for argument in arguments], str(Path.cwd()), environment)
    status, output, errors = job.call(f"--split={batch},{segment}")
    if status != 0:
        raise (InputError if status == 2 else Error)(_cause(errors))
    for line in errors.splitlines():
        note_once(line)
    ray = _connect(address)
    gpus, cpus = _resources(ray, gpus, cpus)
    if not gpus:
        environment["RAYON_NUM_THREADS"] = str(cpus)
    task = ray.remote(num_gpus=gpus, num_cpus=cpus, max_retries=RETRIES, retry_exceptions=[_Died])(_run_share)
    files = []
    for file in _results(ray, task, job, json.loads(output), note_once):
        progress(file)
        files.append(file)
    return files


def _show(results: TextIO, file: Json) -> None:
    if file["status"] == "done":
        frames = f", {file['frames']} frames" if "frames" in file else ""
        print(
            f"{file['input']} -> {file['output']}  {file['width']}x{file['height']}{frames}", file=results, flush=True
        )
    elif file["status"] == "failed":
        print(f"error: {file['input']}: {file['error']}", file=sys.stderr)


def main() -> int:
    """The `velatura-cluster` command."""
    parser = argparse.ArgumentParser(
        "velatura-cluster",
        usage="%(prog)s INPUT... -o OUTPUT [options]",
        description="Renders folders and video on a Ray cluster. Other options are those of `velatura render`.",
        allow_abbrev=False,
    )
    parser.add_argument("--address", help="of the cluster [default: RAY_ADDRESS, then the one this machine is in]")
    parser.add_argument("--gpus", type=float, help="for each renderer [default: 1, or 0 if the cluster has none]")
    parser.add_argument("--cpus", type=int, help="for each renderer [default: 1 with a GPU, else the smallest machine]")
    parser.add_argument("--batch", type=int, default=32, metavar="FILES", help="pictures in a task [default: 32]")
    parser.add_argument("--segment", type=float, default=30, metavar="SECONDS", help="video in a task [default: 30]")
    parser.add_argument("--json", action="store_true", help="print the results as one JSON object")
    own, arguments = parser.parse_known_args()
    settings = vars(own)
    as_json = settings.pop("json")
    # Ray prints its warnings on standard output, which is for results.
    results, sys.stdout = sys.stdout, sys.stderr
    try:
        show = functools.partial(_show, results)
        files = render(arguments, note=print, progress=(lambda _: None) if as_json else show, **settings)
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("error: interrupted; the same command keeps the segments that are done", file=sys.stderr)
        return 1
    counts = {status: sum(file["status"] == status for file in files) for status in ("done", "skipped", "failed")}
    if counts["skipped"]:
        print(f"note: skipped {counts['skipped']} of {len(files)} files, which an earlier run finished")
    if as_json:
        print(json.dumps(counts | {"files": files}, indent=2), file=results)
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
