//! The arguments of `Render`: its clips, every control, and the settings that a clip can follow.

use crate::color::{GRAY, RGB};
use crate::host::{Clip, Core, Map};
use crate::samples;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use velatura::control::{Control, Kind};
use velatura::planar::{Samples, Tracking};
use velatura_jobs::settings::{MotionSource, Setting};
use velatura_jobs::{Error, Result, Settings};

/// How a script gives a value.
#[derive(Clone, Copy)]
enum Type {
    Switch,
    Integer,
    Integers,
    Float,
    Floats,
    Text,
}

/// The settings beside the controls. The others are about files.
const SETTINGS: &[(&str, Type)] = &[
    ("upscale", Type::Float),
    ("size", Type::Integers),
    ("scale", Type::Float),
    ("passes", Type::Integer),
    ("motion", Type::Text),
    ("motion_scale", Type::Floats),
    ("warm_up", Type::Integer),
    ("matrix", Type::Text),
    ("curve", Type::Text),
    ("model", Type::Text),
    ("variant", Type::Text),
    ("backend", Type::Text),
    ("precision", Type::Text),
    ("device", Type::Integer),
    ("route", Type::Text),
];

fn keywords() -> impl Iterator<Item = (&'static str, Type)> {
    let type_of = |control: &Control| match control.kind {
        Kind::Switch => Type::Switch,
        Kind::Whole { .. } => Type::Integer,
        Kind::Number => Type::Float,
        Kind::Numbers { .. } => Type::Floats,
        _ => Type::Text,
    };
    SETTINGS.iter().copied().chain(Control::all().iter().map(move |control| (control.name, type_of(control))))
}

/// The arguments, as VapourSynth declares them.
pub fn signature() -> String {
    let mut signature = "clip:vnode;mask:vnode:opt;vectors:vnode:opt;preset:data:opt;".to_owned();
    for (name, kind) in keywords() {
        let declared = match kind {
            Type::Switch | Type::Integer => "int",
            Type::Integers => "int[]",
            Type::Float => "float",
            Type::Floats => "float[]",
            Type::Text => "data",
        };
        signature += &format!("{name}:{declared}:opt;");
    }
    signature
}

/// A text of VapourSynth's, which may be a path.
pub fn os_text(bytes: &[u8]) -> Option<&OsStr> {
    #[cfg(unix)]
    return Some(std::os::unix::ffi::OsStrExt::from_bytes(bytes));
    #[cfg(not(unix))]
    return str::from_utf8(bytes).ok().map(OsStr::new);
}

/// An argument, as it would be typed after the command's flag.
fn text(map: Map, name: &str, kind: Type) -> Result<OsString> {
    fn list(items: impl Iterator<Item = impl ToString>) -> OsString {
        items.map(|item| item.to_string()).collect::<Vec<_>>().join(",").into()
    }
    match kind {
        Type::Switch => Ok(list(map.integers(name).map(|value| value != 0))),
        Type::Integer | Type::Integers => Ok(list(map.integers(name))),
        Type::Float | Type::Floats => Ok(list(map.floats(name))),
        Type::Text => match map.bytes(name).and_then(os_text) {
            Some(text) => Ok(text.to_owned()),
            None => Err(Error::usage(format!("`{name}` is not in UTF-8"))),
        },
    }
}

pub struct Arguments {
    pub source: Clip,
    pub mask: Option<Clip>,
    pub vectors: Option<Clip>,
    pub settings: Settings,
    pub tracking: Tracking,
}

impl Arguments {
    pub fn read(map: Map, core: Core) -> Result<Self> {
        let mut settings = Settings::default();
        if map.has("preset") {
            settings = read_preset(text(map, "preset", Type::Text)?.as_ref(), core)?;
        }
        let mut given = Vec::new();
        for (name, kind) in keywords().filter(|(name, _)| map.has(name)) {
            given.push((Setting::named(name)?, text(map, name, kind)?));
        }
        settings.set_all(&given)?;
        settings.check()?;

        let source = constant_clip(map, "clip")?.ok_or_else(|| Error::usage("give a clip"))?;
        let mask = constant_clip(map, "mask")?;
        if mask.as_ref().is_some_and(|mask| ![GRAY, RGB].contains(&mask.info().format.colorFamily)) {
            return Err(Error::usage("`mask` is YUV: give grey or RGB, such as std.ShufflePlanes(mask, 0, vs.GRAY)"));
        }
        let vectors = constant_clip(map, "vectors")?;
        let tracking = match (&vectors, &settings.motion) {
            (Some(_), _) if map.has("motion") => {
                return Err(Error::usage("both vectors and `motion` are given: give one of them"));
            }
            (Some(vectors), _) => check_vectors(vectors, &source).map(|()| Tracking::Given)?,
            (None, None | Some(MotionSource::Estimate)) => Tracking::Estimate,
            (None, Some(MotionSource::Still)) => Tracking::Still,
            (None, Some(MotionSource::None)) => Tracking::None,
            (None, Some(_)) => {
                return Err(Error::usage("`motion` may be estimate, still or none; give a motion pass as vectors"));
            }
        };
        if vectors.is_none() && settings.is_set("motion_scale") {
            core.warn("`motion_scale` has no effect: there are no vectors");
        }
        Ok(Self { source, mask, vectors, settings, tracking })
    }
}

fn read_preset(path: &Path, core: Core) -> Result<Settings> {
    let settings = Settings::from_preset(path)?;
    for name in Setting::all().map(Setting::name).filter(|name| settings.is_set(name)) {
        if !keywords().any(|(keyword, _)| keyword == name) {
            core.warn(&format!("{}: `{name}` is for files, and is not used here", path.display()));
        }
    }
    Ok(settings)
}

fn constant_clip(map: Map, name: &str) -> Result<Option<Clip>> {
    let Some(clip) = map.clip(name) else { return Ok(None) };
    let info = clip.info();
    if info.width == 0 || info.format.numPlanes == 0 {
        return Err(Error::usage(format!("{name} changes its size or format: make them constant with resize.Bicubic")));
    }
    if let Samples::Integer(bits @ 17..) = samples::kind(&info.format) {
        return Err(Error::usage(format!("{name} has integers of {bits} bits: give 8 to 16 bits, or floats")));
    }
    Ok(Some(clip))
}

fn check_vectors(vectors: &Clip, source: &Clip) -> Result<()> {
    let (info, needed) = (vectors.info(), source.info().numFrames);
    let is_whole = info.format.numPlanes == 3 && info.format.subSamplingW == 0 && info.format.subSamplingH == 0;
    if !is_whole || matches!(samples::kind(&info.format), Samples::Integer(_)) {
        return Err(Error::usage("vectors must be RGBS or RGBH, with x and y in the first two planes"));
    }
    if info.numFrames < needed {
        return Err(Error::usage(format!("vectors has {} frames: give one for each of {needed}", info.numFrames)));
    }
    Ok(())
}
