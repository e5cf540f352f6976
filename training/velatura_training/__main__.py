"""The command: `python -m velatura_training --help`."""

import argparse
import importlib.util
import math
import sys
from pathlib import Path

import torch

from . import clips, headroom, held_out, pictures, records, scene, start
from .command import Command
from .evaluate import evaluate
from .files import InputError, replacing
from .train import Recipe, Trainer

FRESH_RATE, TUNING_RATE = 2e-3, 5e-4


def _train(args: argparse.Namespace) -> None:
    if args.crop % 16 or args.crop < 32 or args.batch < 1 or not 0 < args.seconds < math.inf:
        raise InputError("--crop must be a multiple of 16 from 32 up, and --batch and --seconds must be positive")
    checkpoint = args.output / "checkpoint.pt"
    if checkpoint.exists() != args.resume:
        cure = "leave out --resume" if args.resume else "add --resume, or choose another folder"
        raise InputError(f"{checkpoint} {'is missing' if args.resume else 'exists'}; {cure}")
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(args.seed)
    weights = records.read_packed(args.start) if args.start else start.fresh()
    paths, held = pictures.split(pictures.listing(args.pictures))
    atlas = pictures.Atlas(paths, args.before, args.crop + 2 * clips.MARGIN, device)
    args.output.mkdir(parents=True, exist_ok=True)
    print(f"training on {device} with {len(paths)} pictures; {len(held)} are held out", flush=True)

    fuse = device.type == "cuda" and importlib.util.find_spec("triton") is not None
    trainer = Trainer(weights, atlas, Recipe(args.seconds, args.batch, TUNING_RATE if args.start else FRESH_RATE), fuse)
    if args.resume:
        trainer.resume(checkpoint)
    trainer.run(checkpoint)
    headroom.shorten(weights)
    records.write_packed(weights, args.output / "weights.zlib")
    records.write_container(weights, args.output / "trained.model")
    print(f"wrote {args.output / 'trained.model'}, which `velatura render --model` takes", flush=True)
    if not args.before and len(crops := held_out.crops(held)):
        held_out.report(held_out.through_twin(trainer.twin), crops, device)


def _evaluate(args: argparse.Namespace) -> None:
    evaluate(Command(args.velatura, args.model), pictures.split(pictures.listing(args.pictures))[1])


def _showcase(args: argparse.Namespace) -> None:
    before, after = args.folder / "before.png", args.folder / "after.png"
    with replacing(before) as temporary:
        pictures.to_image(scene.render(768, 432, 2 / 3)).save(temporary, optimize=True)
    Command(args.velatura, args.model).run("render", before, "-o", after, "--overwrite")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m velatura_training", description="Trains and measures the built-in model"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    train = commands.add_parser("train", help="train a model, or fine-tune one")
    train.add_argument("pictures", type=Path, help="a folder of photographs; every seventh is held out")
    train.add_argument("-o", "--output", type=Path, required=True, help="the folder for the model and its checkpoint")
    train.add_argument(
        "--before", type=Path, help="a folder of inputs, named like the pictures that they should become"
    )
    train.add_argument("--start", type=Path, help="fine-tune this weights.zlib")
    train.add_argument("--resume", action="store_true", help="go on from the checkpoint in the output folder")
    train.add_argument("--seconds", type=float, default=255, help="how long to train [default: %(default)s]")
    train.add_argument("--batch", type=int, default=32, help="crops a step [default: %(default)s]")
    train.add_argument("--crop", type=int, default=96, help="their side in pixels [default: %(default)s]")
    train.add_argument("--seed", type=int, default=0, help="of the first weights and the crops [default: %(default)s]")
    train.set_defaults(action=_train)
    measure = commands.add_parser("evaluate", help="measure a model through `velatura render`")
    measure.add_argument("pictures", type=Path, help="the folder given to train; its held-out photographs are used")
    measure.set_defaults(action=_evaluate)
    showcase = commands.add_parser("showcase", help="ray-trace before.png, and render after.png from it")
    showcase.add_argument("folder", type=Path, help="where to write them")
    showcase.set_defaults(action=_showcase)
    for command in (measure, showcase):
        command.add_argument("--velatura", default="velatura", help="the program [default: %(default)s]")
        command.add_argument("--model", default="built-in", help="the model [default: %(default)s]")
    return parser


def main(arguments: list[str] | None = None) -> None:
    """Runs one subcommand."""
    args = _parser().parse_args(arguments)
    try:
        args.action(args)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
