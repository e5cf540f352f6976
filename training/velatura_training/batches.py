"""Endless streams of batches, made `FRAMES` at a time. Some places in a batch hold stills, the others clips.

A run serves once. Making it takes a third as long as training on it, but its mirror image has nearly the same gradient.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from . import controls, degrade, estimator, filters, frame, h264, motion
from .atlas import Atlas

FRAMES = 16
CLIP_SHARE, NATURAL_SHARE = 0.5, 0.5
# One clip in so many stands still, and has this chance to go on into the next run, so that drift shows.
HELD_EVERY, GOES_ON = 9, 0.5
# A held clip that does not go on begins with a cut. So that cuts are not too rare, one in three of them also gets its
# history upside down in every third frame.
UPSET_EVERY = 3
# This share of stills is one colour. Without them, the largest values of the noise show as specks on flat areas.
FLAT_SHARE = 0.05


@dataclass(frozen=True)
class Layout:
    """Stills come first, and the places that get texture straddle the boundary, so that each group is one slice."""

    size: int
    clips: slice
    natural: slice
    # Among the clips, those that stand still. Each has a copy among the stills, counted from the last still back.
    held: slice

    @staticmethod
    def of(size: int, paired: bool) -> "Layout":
        """Pairs have no clips but those that stand still."""
        clips = max(1, int(size * CLIP_SHARE / (4 if paired else 1)))
        stills = size - clips
        natural = slice(stills - round(stills * NATURAL_SHARE), stills + max(1, round(clips * NATURAL_SHARE)))
        return Layout(size, slice(stills, size), natural, slice(0, clips, 1 if paired else HELD_EVERY))


class Batch(NamedTuple):
    """One frame for each place. In a run of batches, every tensor has the frame as one more axis in front."""

    colour: Tensor
    target: Tensor
    noise: Tensor
    # How much of the noise a frame without history should show.
    grain: Tensor
    tone: Tensor
    structure: Tensor
    auto: Tensor
    # These are for the clips alone.
    motion: Tensor
    # How far history counts at each pixel; 0 where there is none.
    trust: Tensor
    # 1 for a clip that came from a video file, and so is likely to go back into one.
    is_video: Tensor

    def at(self, index: int) -> "Batch":
        """One batch of a run."""
        return Batch(*(x[index] for x in self))

    def lanes(self, history: Tensor, trust: Tensor) -> Tensor:
        """The network's input. The arguments are for the clips alone, and already follow their motion."""
        stills, clips = self.colour.split([len(self.colour) - len(history), len(history)])
        before = torch.cat([stills, torch.lerp(clips, history, trust)])
        return frame.lanes(self.colour, before, self.noise, self.tone, self.structure, self.auto)


class _Pairs(NamedTuple):
    """A run's pictures, and the motion and the trust of its clips."""

    damaged: Tensor
    truth: Tensor
    motion: Tensor
    trust: Tensor


class _Filmed(NamedTuple):
    """Clips on their way through the encoder."""

    clips: motion.Clips
    damage: degrade.Damage
    canvas: Tensor
    is_estimated: Tensor
    encoding: h264.Started


class Batches:
    """Makes runs of `FRAMES` batches."""

    def __init__(self, atlas: Atlas, size: int, side: int) -> None:
        self.atlas, self.side, self.device = atlas, side, atlas.pixels.device
        self.layout = Layout.of(size, atlas.paired)
        self.stills, self.clips = self.layout.clips.start, size - self.layout.clips.start
        clip = torch.arange(self.clips, device=self.device)
        self.is_encoded = (clip % 4 != 1).view(-1, 1, 1, 1)
        self.encoded = clip[self.is_encoded.flatten()]
        # In an encoded clip, drawn shapes hold most of the error, and their hard edges teach the model to oversharpen.
        self.shape_chances = torch.where(self.is_encoded, 0.15, 0.6)
        self.held = clip[self.layout.held]
        # A network that sharpens nothing gains nothing by telling sharp pictures from soft ones, nor the reverse. So it
        # begins with soft ones alone.
        self.begins = False
        self.source = self._pairs() if atlas.paired else self._damaged()

    def runs(self, natural: bool) -> Iterator[Batch]:
        """A stream with clips of its own. Unless it is `natural`, no place has structure above faithful."""
        run = None
        while True:
            run = self._hold(self._batches(next(self.source), natural), run)
            yield run

    def frames(self, natural: bool) -> Iterator[Batch]:
        """The same, a batch at a time."""
        for run in self.runs(natural):
            yield from map(run.at, range(FRAMES))

    def _pairs(self) -> Iterator[_Pairs]:
        while True:
            both = self.atlas.crops(FRAMES * self.layout.size, self.side).unflatten(0, (FRAMES, -1))
            still = both.new_zeros(FRAMES, self.clips, 2, self.side, self.side)
            yield _Pairs(both[:, :, 3:], both[:, :, :3], still, torch.ones_like(still[:, :, :1]))

    def _damaged(self) -> Iterator[_Pairs]:
        encoder = h264.Encoder()
        filmed = self._film(encoder)
        while True:
            truth = self._stills(FRAMES * self.stills)
            damage = degrade.Damage(self._draws(len(truth)), self.side)
            stills = damage.enlarge(damage.compress(damage.capture(truth)))

            canvas = filmed.damage.compress(filmed.canvas.flatten(0, 1)).view_as(filmed.canvas)
            canvas[:, self.encoded] = encoder.finish(filmed.encoding, canvas[:, self.encoded])
            clips = filmed.damage.enlarge(canvas.flatten(0, 1))
            found, trust = estimator.estimate(clips.unflatten(0, (FRAMES, -1)), filmed.clips.motion)
            moves = torch.where(filmed.is_estimated, found, filmed.clips.motion)
            trust = torch.where(filmed.is_estimated, trust, 1)
            truth = _beside(truth, filters.eight_bits(filmed.clips.truth).flatten(0, 1))
            filmed = self._film(encoder)
            yield _Pairs(_beside(stills, clips), truth, moves, trust)

    def _stills(self, count: int) -> Tensor:
        crops = degrade.regrade(self.atlas.crops(count, self.side))
        is_flat = self._luck(count, 1, 1, 1) < FLAT_SHARE
        return filters.eight_bits(torch.where(is_flat, self._luck(count, 3, 1, 1), crops))

    def _film(self, encoder: h264.Encoder) -> _Filmed:
        clips = motion.film(self.atlas, FRAMES, self.shape_chances, self.side)
        draws, luck = self._draws(self.clips), self._luck(self.clips, 1, 1, 1)
        is_aliased = (luck < 0.4) & ~self.is_encoded
        is_estimated = luck > torch.where(self.is_encoded, 0.1, 0.85)
        damage = degrade.Damage(degrade.for_clips(draws, is_aliased.flatten()).repeat(FRAMES, 1), self.side)
        canvas = damage.capture(torch.where(is_aliased, clips.aliased, clips.truth).flatten(0, 1))
        canvas = canvas.unflatten(0, (FRAMES, -1))
        return _Filmed(clips, damage, canvas, is_estimated, encoder.start(canvas[:, self.encoded]))

    def _batches(self, pairs: _Pairs, natural: bool) -> Batch:
        (damaged, truth, moves, trust), clips = pairs, self.layout.clips
        is_natural = torch.zeros(FRAMES, self.layout.size, dtype=torch.bool, device=self.device)
        is_natural[:, self.layout.natural] = natural
        draws = self._luck(FRAMES, self.layout.size, controls.DRAWS)
        draws[:, clips] = draws[:1, clips].clone()
        settings = controls.draw(draws.flatten(0, 1), is_natural.flatten(), self.side)
        wanted = controls.wanted_of_pair if self.atlas.paired else controls.wanted
        target = wanted(damaged.flatten(0, 1), truth.flatten(0, 1), settings)

        # The seed is mostly fixed, and the noise then stands still on the screen.
        noise = torch.randn_like(damaged[:, :, :1])
        noise[:, clips] = torch.where(self._luck(self.clips, 1, 1, 1) < 0.85, noise[:1, clips], noise[:, clips])
        # Where the first frame has history, it is of another scene.
        has_history = self._luck(FRAMES, self.clips, 1, 1, 1) > 0.03
        has_history[0] = self._luck(self.clips, 1, 1, 1) < 0.4
        grain = controls.grain(damaged.flatten(0, 1), truth.flatten(0, 1), settings.structure) * (not self.atlas.paired)
        target, grain, tone, structure, auto = (x.unflatten(0, (FRAMES, -1)) for x in (target, grain, *settings))
        is_video = self.is_encoded.expand(FRAMES, -1, -1, -1, -1) * float(not self.atlas.paired)
        return Batch(damaged, target, noise, grain, tone, structure, auto, moves, trust * has_history, is_video)

    def _hold(self, run: Batch, last: Batch | None) -> Batch:
        """Repeats one frame throughout each held clip and its copy: the last run's, or this run's first."""
        places, copies = self.stills + self.held, self.stills - 1 - self.held
        goes_on = self._luck(len(places), 1, 1, 1) < (GOES_ON if last else 0)
        for name in ("colour", "target", "noise", "grain", "tone", "structure", "auto"):
            new, old = getattr(run, name), getattr(last or run, name)
            new[:, places] = new[:, copies] = torch.where(goes_on, old[-1, places], new[0, places])
        run.motion[:, self.layout.held] = 0
        run.trust[:, self.layout.held] = 1
        upside_down = self.side - 2 * frame.origins(run.motion[0, 0])
        run.motion[::UPSET_EVERY, self.held[1::UPSET_EVERY]] = upside_down
        return run

    def _draws(self, count: int) -> Tensor:
        draws = self._luck(count, degrade.DRAWS)
        return degrade.for_beginners(draws) if self.begins else draws

    def _luck(self, *shape: int) -> Tensor:
        return torch.rand(shape, device=self.device)


def _beside(stills: Tensor, clips: Tensor) -> Tensor:
    return torch.cat([stills.unflatten(0, (FRAMES, -1)), clips.unflatten(0, (FRAMES, -1))], 1)
