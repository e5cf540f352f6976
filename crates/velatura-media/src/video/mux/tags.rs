//! The tags of a file and of its tracks: those that say something of the work, and not of how it was stored.

use serde_json::Value;

use super::sphere;
use crate::video::Container;
use crate::video::probe::Probe;
use crate::video::tracks::Listing;

/// The starts of keys that a muxer writes for itself, or that describe bytes which are gone.
const OF_STORAGE: &str = "encoder encoding_info duration bps number_of_ _statistics_ source_id major_brand minor_version \
    compatible_brands handler_name vendor_id alpha_mode rotate filename mimetype variant_bitrate itunsmpb software \
    wmfsdk isvbr deviceconformancetemplate";
/// The keys for which ffmpeg has a place in both MP4 and MOV without being asked for free keys, and in one alone.
const QUICKTIME_KEYS: &str = "title artist album date comment description genre copyright keywords location \
    creation_time timecode";
const MP4_KEYS: &str = "album_artist composer grouping lyrics synopsis show episode_id network episode_sort \
    season_number media_type hd_video gapless_playback compilation track disc tmpo";
const MOV_KEYS: &str = "author make model";

/// A key as any container would spell it: Matroska has capitals and no spaces, and some add a language.
fn plain(key: &str) -> String {
    let key = key.rsplit_once('-').filter(|(_, language)| language.len() == 3).map_or(key, |(key, _)| key);
    key.to_lowercase().replace(' ', "_")
}

/// The keys and values that should be found again in an output.
fn lasting(holder: &Value) -> impl Iterator<Item = (&str, &str)> {
    let all =
        holder["tags"].as_object().into_iter().flatten().filter_map(|(key, value)| Some((&**key, value.as_str()?)));
    all.filter(|&(key, value)| {
        let is_of_storage = OF_STORAGE.split_whitespace().any(|start| plain(key).starts_with(start));
        let is_unset = value.trim().is_empty() || value == "und" || value.starts_with("1970-01-01T00:00:00");
        !is_of_storage && !is_unset
    })
}

/// The keys of `before`, a track or a file, that none of `after` has.
pub(super) fn lost(before: &Value, after: &[&Value]) -> Vec<String> {
    let keys = after.iter().flat_map(|holder| holder["tags"].as_object().into_iter().flatten());
    let found: Vec<(String, &Value)> = keys.map(|(key, value)| (plain(key), value)).collect();
    // A container may keep a value under a key of its own, as MP4 does with a track's title.
    let is_found = |key: &str, value: &str| found.iter().any(|(other, same)| *other == plain(key) || *same == value);
    lasting(before).filter(|(key, value)| !is_found(key, value)).map(|(key, _)| key.to_owned()).collect()
}

/// Whether a file has tags that MP4 or MOV can hold only as free keys, as a phone's and ComfyUI's are.
pub(super) fn need_keys(listing: &Listing, container: Container) -> bool {
    let own = if container == Container::Mov { MOV_KEYS } else { MP4_KEYS };
    let has_place =
        |key: &str| QUICKTIME_KEYS.split_whitespace().chain(own.split_whitespace()).any(|known| known == key);
    lasting(&listing.all["format"]).any(|(key, _)| !has_place(&plain(key)))
}

/// The options that tag the rendered track as the source's was, and keep the source's own storage out of the file's.
pub(super) fn options(probe: &Probe, container: Container, starts_late: bool) -> Vec<String> {
    let mut options = Vec::new();
    let mut set = |holder: &str, key: &str, value: &str| options.extend([holder.to_owned(), format!("{key}={value}")]);
    for (key, value) in lasting(probe.video()).filter(|(key, _)| !starts_late || plain(key) != "timecode") {
        set("-metadata:s:0", key, value);
    }
    if let Some(mode) = sphere::matroska_stereo_mode(&probe.opening).filter(|_| !container.is_quicktime()) {
        set("-metadata:s:0", "stereo_mode", mode);
    }
    for key in ["major_brand", "minor_version", "compatible_brands"] {
        set("-metadata", key, "");
    }
    options
}
