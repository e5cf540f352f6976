//! Reading each kind of setting from text. An error is the cure.

use super::choices::{CODECS, Choice, MotionConvention, MotionSource};
use std::ffi::OsStr;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use velatura::tools::{Upscale, WGPU_ROUTES};

type Parsed<T> = Result<T, String>;

fn number<T: FromStr>(text: &OsStr) -> Option<T> {
    text.to_str()?.trim().parse().ok()
}

pub fn switch(text: &OsStr) -> Parsed<bool> {
    number(text).ok_or_else(|| "use true or false".into())
}

pub fn text(text: &OsStr) -> Parsed<String> {
    text.to_str().map(Into::into).ok_or_else(|| "give text in UTF-8".into())
}

pub fn path(text: &OsStr) -> Parsed<PathBuf> {
    if text.is_empty() { Err("give a path".into()) } else { Ok(text.into()) }
}

pub fn word<T: Choice>(text: &OsStr) -> Parsed<T> {
    text.to_str().and_then(T::from_word).ok_or_else(|| format!("use {}", T::WORDS.join(", ")))
}

pub fn codec(name: &OsStr) -> Parsed<String> {
    text(name).ok().filter(|name| CODECS.contains(&name.as_str())).ok_or_else(|| format!("use {}", CODECS.join(", ")))
}

pub fn route(name: &OsStr) -> Parsed<String> {
    let known = text(name).ok().filter(|name| WGPU_ROUTES.contains(&name.as_str()));
    known.ok_or_else(|| format!("use {}", WGPU_ROUTES.join(", ")))
}

pub fn index(text: &OsStr) -> Parsed<usize> {
    number(text).ok_or_else(|| "give a whole number".into())
}

pub fn whole<T: FromStr + PartialOrd + Display>(text: &OsStr, range: RangeInclusive<T>) -> Parsed<T> {
    let number = number(text).filter(|number| range.contains(number));
    number.ok_or_else(|| format!("give a whole number from {} to {}", range.start(), range.end()))
}

pub fn scale(text: &OsStr) -> Parsed<f32> {
    let scale = number(text).filter(|&scale| scale > 0.0 && scale <= 1.0);
    scale.ok_or_else(|| "give a fraction above 0 and up to 1, such as 0.5; for a larger output, use `upscale`".into())
}

pub fn upscale(text: &OsStr) -> Parsed<f32> {
    let factor = number(text).filter(|factor| (1.0..=Upscale::MAX_FACTOR as f32).contains(factor));
    factor.ok_or_else(|| "give a factor from 1 to 4, such as 2 or 1.5".into())
}

/// Reads a width and a height such as `1920x1080`, each from 1 to `max_side`. The error is the cure.
pub fn sides(text: &OsStr, max_side: u32) -> Result<[u32; 2], String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=max_side).contains(side));
    let halves = text.to_str().and_then(|text| text.split_once(['x', 'X', '×', ',']));
    let sides = halves.and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| format!("give two sides of 1 to {max_side}, such as 1920x1080"))
}

fn list<T: FromStr, const COUNT: usize>(text: &OsStr) -> Option<[T; COUNT]> {
    let items: Vec<T> = text.to_str()?.split(',').map(|item| item.trim().parse().ok()).collect::<Option<_>>()?;
    items.try_into().ok()
}

pub fn numbers<T: FromStr, const COUNT: usize>(text: &OsStr) -> Parsed<[T; COUNT]> {
    list(text).ok_or_else(|| format!("give {COUNT} numbers with commas between"))
}

pub fn two_names(text: &OsStr) -> Parsed<[String; 2]> {
    list(text).ok_or_else(|| "give two names with a comma between".into())
}

/// Seconds, `MM:SS` or `HH:MM:SS`.
pub fn time(text: &OsStr) -> Parsed<f64> {
    let part = |part: &str| part.parse().ok().filter(|number| (0.0..1e9).contains(number));
    let parts: Option<Vec<f64>> = text.to_string_lossy().split(':').map(part).collect();
    let parts = parts.filter(|parts| parts.len() <= 3).ok_or("give seconds, MM:SS or HH:MM:SS")?;
    Ok(parts.into_iter().fold(0.0, |seconds, part| 60.0 * seconds + part))
}

/// Frames a second, as a number or a fraction.
pub fn rate(text: &OsStr) -> Parsed<f64> {
    let text = text.to_string_lossy();
    let (frames, seconds) = text.split_once('/').unwrap_or((&text, "1"));
    let rate =
        number::<f64>(frames.as_ref()).zip(number::<f64>(seconds.as_ref())).map(|(frames, seconds)| frames / seconds);
    rate.filter(|rate| (0.01..=1000.0).contains(rate))
        .ok_or_else(|| "give 0.01 to 1000, such as 25 or 30000/1001".into())
}

/// Options for a program, as a shell would take them.
pub fn options(options: &OsStr) -> Parsed<String> {
    let options = text(options)?;
    if shlex::split(&options).is_some() { Ok(options) } else { Err("close its last quote".into()) }
}

pub fn motion(text: &OsStr) -> Parsed<MotionSource> {
    let word = text.to_string_lossy();
    Ok(match (&*word, MotionConvention::from_word(&word.to_lowercase())) {
        ("none", _) => MotionSource::None,
        ("still", _) => MotionSource::Still,
        ("estimate", _) => MotionSource::Estimate,
        (_, Some(convention)) => MotionSource::OwnFile(convention),
        (_, None) => MotionSource::Files(path(text)?),
    })
}
