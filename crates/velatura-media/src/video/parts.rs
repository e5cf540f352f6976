//! The encoded video of an unfinished job: one part for each run, in a folder beside the output.

use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::nut::{Header, Reader};
use crate::error::At;
use crate::{Error, ErrorKind, Result};

const JOB: &str = "job.txt";
const OPEN: &str = "open.nut";
/// More frames than any encoder reorders.
const REORDERED: usize = 34;

/// The folder, locked for one run. Dropping it removes it if it holds no frames.
pub struct Parts {
    folder: PathBuf,
    job: File,
    whole: usize,
    /// Dropped after `job` is closed. Until then, Windows may keep that file although it was removed.
    _tidy: RemovedIfEmpty,
}

struct RemovedIfEmpty(PathBuf);

impl Drop for RemovedIfEmpty {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

impl Parts {
    /// Opens the folder of `output`. `job` describes all that decides the frames, and must match for `resume`.
    pub fn open(output: &Path, job: &str, resume: bool, overwrite: bool) -> Result<Self> {
        let folder = output.with_file_name(Self::name(output));
        fs::create_dir_all(&folder).at(&folder)?;
        // Windows cannot shorten a file that was opened for appending.
        let file = File::options().read(true).write(true).create(true).truncate(false).open(folder.join(JOB));
        let file = file.at(&folder)?;
        if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(Error::new(output, "another render is writing it"));
        }
        let mut parts = Self { _tidy: RemovedIfEmpty(folder.clone()), folder, job: file, whole: 0 };
        while parts.part(parts.whole).exists() {
            parts.whole += 1;
        }
        parts.salvage()?;
        let mut earlier = String::new();
        parts.job.read_to_string(&mut earlier).at(&parts.folder)?;
        if resume && parts.whole > 0 && earlier == job {
            return Ok(parts);
        }
        if parts.whole > 0 && (resume || !overwrite) {
            let failure = if earlier == job {
                ErrorKind::Unfinished
                    .because("an unfinished render is here; resuming continues it, and overwriting starts afresh")
            } else {
                ErrorKind::UnfinishedOther
                    .because("an unfinished render is here; it had another source or other settings; overwriting without resuming starts afresh")
            };
            return Err(failure.at(&parts.folder));
        }
        parts.clear()?;
        parts.job.set_len(0).and_then(|()| parts.job.rewind()).at(&parts.folder)?;
        parts.job.write_all(job.as_bytes()).at(&parts.folder)?;
        Ok(parts)
    }

    /// The description of the unfinished job of `output`, if there is one.
    pub fn earlier_job(output: &Path) -> Option<String> {
        fs::read_to_string(output.with_file_name(Self::name(output)).join(JOB)).ok()
    }

    fn name(output: &Path) -> std::ffi::OsString {
        let mut name = output.file_name().unwrap_or_default().to_owned();
        name.push(".partial");
        name
    }

    /// Where they are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether there are no frames.
    pub fn is_empty(&self) -> bool {
        self.whole == 0
    }

    fn part(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.nut"))
    }

    /// Where the encoder writes.
    pub(super) fn open_part(&self) -> PathBuf {
        self.folder.join(OPEN)
    }

    /// Counts the open part among the whole ones.
    pub(super) fn adopt(&mut self) -> Result<()> {
        let synced = File::options().write(true).open(self.open_part()).and_then(|file| file.sync_data());
        synced.and_then(|()| fs::rename(self.open_part(), self.part(self.whole))).at(&self.folder)?;
        self.whole += 1;
        Ok(())
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        (0..self.whole).map(|index| self.part(index)).collect()
    }

    /// Moves the last part, if there is one, to `destination`.
    pub fn hand_over(&mut self, destination: &Path) -> Result<()> {
        let Some(last) = self.whole.checked_sub(1) else { return Ok(()) };
        fs::rename(self.part(last), destination).at(destination)?;
        self.whole = last;
        Ok(())
    }

    /// The seconds of the last frame.
    pub fn end(&self) -> Result<Option<f64>> {
        let Some(mut reader) = self.paths().last().map(|path| read(path)).transpose()? else { return Ok(None) };
        let last = packets(&mut reader).into_iter().map(|(timestamp, _)| timestamp).max();
        Ok(last.map(|last| last as f64 * reader.header.time_base.value()))
    }

    /// Keeps what can be used of a part whose encoder did not finish.
    pub fn salvage(&mut self) -> Result<()> {
        let Ok(file) = File::options().read(true).write(true).open(self.open_part()) else { return Ok(()) };
        let packets = Reader::new(BufReader::new(&file)).map_or(Vec::new(), |mut reader| packets(&mut reader));
        let timestamps: Vec<i64> = packets.iter().map(|packet| packet.0).collect();
        match gapless_prefix(&timestamps) {
            0 => fs::remove_file(self.open_part()).at(&self.folder),
            count => file.set_len(packets[count - 1].1).at(&self.folder).and_then(|()| self.adopt()),
        }
    }

    /// Removes every frame.
    pub fn clear(&mut self) -> Result<()> {
        while self.whole > 0 {
            fs::remove_file(self.part(self.whole - 1)).at(&self.folder)?;
            self.whole -= 1;
        }
        Ok(())
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        // A folder that holds anything else stays.
        if self.is_empty() && !self.open_part().exists() {
            let _ = fs::remove_file(self.folder.join(JOB));
        }
    }
}

/// What a job's parts hold together.
pub(super) struct Contents {
    pub paths: Vec<PathBuf>,
    pub header: Header,
    pub frames: usize,
    /// The seconds of the first and last frames.
    pub first: f64,
    pub last: f64,
    /// The place of the last frame in the order of decoding.
    pub shown_last: usize,
}

impl Contents {
    /// None if there are no frames.
    pub fn of(paths: &[PathBuf]) -> Result<Option<Self>> {
        let (mut header, mut timestamps) = (None, Vec::new());
        for path in paths {
            let mut reader = read(path)?;
            if *header.get_or_insert_with(|| reader.header.clone()) != reader.header {
                let cause = "its parts are from different encoders; remove it, and render with one version of ffmpeg";
                return Err(Error::new(path.parent().unwrap_or(path), cause));
            }
            timestamps.extend(packets(&mut reader).into_iter().map(|(timestamp, _)| timestamp));
        }
        let last = timestamps.iter().enumerate().max_by_key(|(_, timestamp)| **timestamp);
        let (Some(header), Some(&first), Some((shown_last, &last))) = (header, timestamps.iter().min(), last) else {
            return Ok(None);
        };
        let [first, last] = [first, last].map(|timestamp| timestamp as f64 * header.time_base.value());
        Ok(Some(Self { paths: paths.to_vec(), header, frames: timestamps.len(), first, last, shown_last }))
    }
}

/// Opens a part.
pub(super) fn read(path: &Path) -> Result<Reader<BufReader<File>>> {
    File::open(path).and_then(|file| Reader::new(BufReader::new(file))).at(path)
}

/// The timestamp of each packet that can be read, and the offset of its end.
fn packets(reader: &mut Reader<BufReader<impl Read + Seek>>) -> Vec<(i64, u64)> {
    let mut data = Vec::new();
    let next = || Some((reader.read(&mut data).ok()??.timestamp, reader.input.stream_position().ok()?));
    std::iter::from_fn(next).collect()
}

/// The most packets, in the order of decoding, that show every frame up to some time and none after it.
fn gapless_prefix(timestamps: &[i64]) -> usize {
    let mut counts = (1..=timestamps.len().saturating_sub(REORDERED)).rev();
    counts.find(|&count| timestamps[..count].iter().max() < timestamps[count..].iter().min()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_cut_where_no_reordered_frame_is_missing() {
        let order: Vec<i64> =
            [0].into_iter().chain((0..20).flat_map(|group| [4, 2, 1, 3].map(|i| 4 * group + i))).collect();
        for length in 0..=order.len() {
            let count = gapless_prefix(&order[..length]);
            assert_eq!(count, length.checked_sub(REORDERED + 1).map_or(0, |spare| spare / 4 * 4 + 1));
        }
    }
}
