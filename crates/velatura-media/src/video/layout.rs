//! The pixel format in which an encoder takes a stream, and what that loses.

use velatura_frame::video::Planes;

use super::Codec;
use super::stream::pixel_format;

/// Planes, under one of ffmpeg's names for them.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub planes: Planes,
    pub name: String,
    pub is_rgb: bool,
}

/// The formats among `offered` that `codec` can take at this size. First come those that lose least of `wanted`, and
/// among them those that add least. With `rgb`, the planes are G, B and R, and should stay so.
pub(super) fn ranked(wanted: Planes, rgb: bool, codec: Option<Codec>, offered: &[String]) -> Vec<Layout> {
    let fits = |chroma| takes_odd_sizes(codec) || has_whole_chroma(&wanted, chroma);
    let mut layouts: Vec<Layout> = Vec::new();
    for chroma in [wanted.chroma, Some([1, 1]), Some([1, 0]), Some([0, 0])] {
        for (bits, alpha) in (8..=16).flat_map(|bits| [(bits, wanted.alpha), (bits, false)]) {
            // VP9's alpha is a second stream, which decoders expect in 8-bit 4:2:0.
            if !fits(chroma) || (alpha && codec == Some(Codec::Vp9) && (bits, chroma) != (8, Some([1, 1]))) {
                continue;
            }
            let planes = Planes { bits, chroma, alpha, ..wanted };
            for (name, is_rgb) in names(&planes, rgb && chroma == wanted.chroma) {
                let is_offered = offered.is_empty() || offered.contains(&name);
                if is_offered && layouts.iter().all(|known| known.name != name) {
                    layouts.push(Layout { planes, name, is_rgb });
                }
            }
        }
    }
    layouts.sort_by_key(|Layout { planes, is_rgb, .. }| {
        let (fewer_bits, not_rgb) = (wanted.bits.saturating_sub(planes.bits), rgb && !is_rgb);
        let changed = planes.chroma != wanted.chroma;
        (planes.alpha != wanted.alpha, loses_chroma(&wanted, planes), fewer_bits, not_rgb, changed, planes.bytes())
    });
    layouts
}

pub(super) fn takes_odd_sizes(codec: Option<Codec>) -> bool {
    !matches!(codec, Some(Codec::H264 | Codec::Hevc | Codec::Av1))
}

/// Whether, under this sampling, every sample of chroma at the size of `planes` has all of its pixels.
pub(super) fn has_whole_chroma(planes: &Planes, chroma: Option<[u32; 2]>) -> bool {
    chroma.is_none_or(|[x, y]| planes.width.is_multiple_of(1 << x) && planes.height.is_multiple_of(1 << y))
}

/// The names under which encoders take these planes, and whether each is RGB.
fn names(planes: &Planes, rgb: bool) -> Vec<(String, bool)> {
    let mut names = Vec::new();
    if rgb {
        names.push((pixel_format(planes, true), true));
        names.extend((planes.bits == 8).then(|| (if planes.alpha { "bgra" } else { "bgr0" }.to_owned(), true)));
    }
    names.push((pixel_format(planes, false), false));
    // GPUs keep both kinds of chroma in one plane.
    match (planes.chroma, planes.bits, planes.alpha) {
        (Some([1, 1]), 8, false) => names.push(("nv12".to_owned(), false)),
        (Some([1, 1]), 10, false) => names.push(("p010le".to_owned(), false)),
        _ => {}
    }
    names
}

fn loses_chroma(from: &Planes, to: &Planes) -> bool {
    from.chroma.zip(to.chroma).is_some_and(|(from, to)| to[0] > from[0] || to[1] > from[1])
}

/// What is lost from one to the other, in words. It is empty if nothing is.
pub(super) fn losses(from: &Planes, to: &Planes, loses_rgb: bool) -> String {
    let losses = [
        (from.alpha && !to.alpha, "alpha".to_owned()),
        (to.bits < from.bits, format!("{} bits", from.bits)),
        (loses_chroma(from, to), "this much chroma".to_owned()),
        (loses_rgb, "RGB".to_owned()),
    ];
    losses.into_iter().filter(|loss| loss.0).map(|loss| loss.1).collect::<Vec<_>>().join(" or ")
}
