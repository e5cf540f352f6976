//! Choosing an encoder among those that the user's ffmpeg has, and that work on this machine.

use super::catalogue::{Entry, Family};
use super::encoder::trial;
use super::recipe::{Order, Recipe};
use super::{Codec, Container};
use crate::error::{ErrorKind, Failure};

/// ffmpeg's spellings of the option that names the encoder.
const ENCODER_OPTIONS: [&str; 6] = ["-c", "-c:v", "-c:v:0", "-codec", "-codec:v", "-vcodec"];

/// The encoder that was named; else the usual one; else the next best.
pub(super) fn choose(order: Order) -> Result<Recipe, Failure> {
    let Order { stream, container, quality, .. } = order;
    let codec = quality.codec.unwrap_or_else(|| container.usual_codec(stream, quality.lossless));
    let in_arguments = quality.arguments.windows(2).rfind(|pair| ENCODER_OPTIONS.contains(&pair[0].as_str()));
    if let Some(pair) = in_arguments.filter(|_| !order.as_first_release) {
        // Whoever writes ffmpeg's own options may also put a codec where we would not.
        return named(order, Entry::named(&pair[1], codec));
    }
    if let Some(name) = &quality.encoder {
        let for_gpu = match container {
            Container::WebM => Codec::Av1,
            _ if stream.planes.bits > 8 => Codec::Hevc,
            _ => Codec::H264,
        };
        let entry = Entry::named(name, quality.codec.unwrap_or(for_gpu));
        if quality.codec.is_some_and(|codec| Some(codec) != entry.codec) {
            return Err(ErrorKind::Codec.because(format!("the encoder {name} does not write {}", codec.name())));
        }
        if let Some(codec) = entry.codec {
            require_room(container, codec)?;
        }
        return named(order, entry);
    }
    require_room(container, codec)?;
    let usual = Entry::software().find(|entry| entry.codec == Some(codec)).expect("every codec has an encoder");
    match attempt(order, usual.clone())? {
        Some(recipe) => Ok(recipe),
        None => next_best(order, codec, &usual.name),
    }
}

fn require_room(container: Container, codec: Codec) -> Result<(), Failure> {
    if container.holds(codec) {
        return Ok(());
    }
    let cause = format!("{} cannot hold {}; write .mkv, or choose another codec", container.muxer(), codec.name());
    Err(ErrorKind::Codec.because(cause))
}

fn named(order: Order, entry: Entry) -> Result<Recipe, Failure> {
    let lacks = format!("this ffmpeg lacks the encoder {}; `ffmpeg -encoders` lists those that it has", entry.name);
    attempt(order, entry)?.ok_or(ErrorKind::Codec.because(lacks))
}

/// For an ffmpeg that lacks the usual encoder: the first other that loses nothing, or else the first that works.
fn next_best(order: Order, codec: Codec, missing: &str) -> Result<Recipe, Failure> {
    let was_asked_for = order.quality.codec.is_some();
    let suits = |other: Codec| if was_asked_for { other == codec } else { order.container.holds(other) };
    let software = Entry::software().filter(|entry| entry.name != missing && entry.codec.is_some_and(suits));
    let mut best: Option<(Recipe, String)> = None;
    for entry in software.chain(Entry::hardware(codec).filter(|_| was_asked_for)) {
        let name = entry.name.clone();
        let recipe = match attempt(order, entry) {
            Ok(Some(recipe)) => recipe,
            Err(failure) if failure.kind != ErrorKind::Codec => return Err(failure),
            _ => continue,
        };
        // A loss that the usual encoder would have had too is no reason to go on to much larger files.
        let is_good = !recipe.loses || (order.stream.planes.alpha && order.container == Container::Mp4);
        if is_good || best.is_none() {
            best = Some((recipe, name));
        }
        if is_good {
            break;
        }
    }
    let Some((mut recipe, name)) = best else {
        let cure = "choose another codec or write .mkv, or install an ffmpeg that has it";
        return Err(ErrorKind::Codec.because(format!("this ffmpeg lacks the encoder {missing}; {cure}")));
    };
    recipe.notes.insert(0, format!("this ffmpeg lacks the encoder {missing}, so {name} is used"));
    Ok(recipe)
}

/// The best recipe with which an encoder works, or none if this ffmpeg lacks it.
fn attempt(order: Order, mut entry: Entry) -> Result<Option<Recipe>, Failure> {
    if entry.family == Family::X264 && order.keeps_rgb(&entry) {
        entry.name = "libx264rgb".to_owned();
    }
    let Some(offered) = entry.formats()? else { return Ok(None) };
    let mut layouts = order.layouts(&entry, &offered);
    // A GPU may take fewer formats than ffmpeg lists for its kind. Every one takes 4:2:0.
    let mut is_best = true;
    layouts.retain(|layout| std::mem::take(&mut is_best) || layout.planes.chroma == Some([1, 1]));
    let mut first_failure = None;
    for layout in layouts {
        let recipe = match order.recipe(&entry, &layout) {
            Ok(recipe) => recipe,
            Err(refusal) => return Err(first_failure.unwrap_or(refusal)),
        };
        let outcome = if entry.is_sure() { Ok(()) } else { trial(order.stream, &recipe) };
        let Err(Failure { cause, .. }) = outcome else { return Ok(Some(recipe)) };
        let cause = format!("{} fails on a trial frame ({cause}); choose another encoder", entry.name);
        first_failure.get_or_insert(ErrorKind::Codec.because(cause));
    }
    let (width, height) = (order.stream.planes.width, order.stream.planes.height);
    let cause = format!("{} cannot take {width}x{height}; choose another codec", entry.name);
    Err(first_failure.unwrap_or(ErrorKind::Codec.because(cause)))
}
