//! As much of the NUT container as one video stream needs.

mod read;
mod side_data;
mod write;

pub(super) use read::Reader;
pub(super) use side_data::mend_block_addition;
pub(super) use write::Writer;

use super::{BIAS, Ratio};

const FILE_ID: &[u8] = b"nut/multimedia container\0";
const MAIN: u64 = 0x4E4D_7A56_1F5F_04AD;
const STREAM: u64 = 0x4E53_1140_5BF2_F9DB;
const SYNCPOINT: u64 = 0x4E4B_E4AD_EECA_4569;
const INFO: u64 = 0x4E49_AB68_B596_BA78;
/// Longer packets have a checksum of their header, and longer frames have no elided start.
const SHORT_BYTES: u64 = 4096;

/// A frame's flags.
mod flag {
    pub const KEY: u64 = 1;
    pub const CODED_PTS: u64 = 8;
    pub const STREAM_ID: u64 = 16;
    pub const SIZE_MSB: u64 = 32;
    pub const CHECKSUM: u64 = 64;
    pub const RESERVED: u64 = 128;
    pub const SIDE_DATA: u64 = 256;
    pub const HEADER_INDEX: u64 = 1024;
    pub const MATCH_TIME: u64 = 2048;
    pub const CODED: u64 = 4096;
    pub const INVALID: u64 = 8192;
}

/// What the headers say of the stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Header {
    /// 3, or 4 if frames may have side data.
    pub version: u64,
    pub fourcc: Vec<u8>,
    pub time_base: Ratio,
    /// How many frames a decoder holds back to reorder them.
    pub delay: u64,
    pub extradata: Vec<u8>,
    pub size: [u64; 2],
    pub aspect: Option<Ratio>,
}

impl Header {
    /// [`BIAS`] in steps of the time base, rounded as ffmpeg does.
    fn bias(&self) -> i64 {
        (BIAS as f64 / self.time_base.value()).round() as i64
    }
}

/// What comes with a frame's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Packet {
    /// Without the bias.
    pub timestamp: i64,
    pub key: bool,
    /// Whether the bytes start with side data, which is passed on unread.
    pub has_side_data: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_read_and_every_cut_is_seen() {
        let (fourcc, extradata) = (b"avc1".to_vec(), vec![7; 5000]);
        let header = Header {
            version: 3,
            fourcc,
            time_base: Ratio(1001, 60000),
            delay: 2,
            extradata,
            size: [3, 500],
            aspect: None,
        };
        let packets = [(-3, true, 1), (1 << 40, false, 300), (9, false, 0)];
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, &header, Ratio(30, 1)).unwrap();
        for (timestamp, key, length) in packets {
            writer.write(Packet { timestamp, key, has_side_data: false }, &vec![b'N'; length]).unwrap();
        }
        let read_all = |bytes: &[u8]| {
            let (mut reader, mut data, mut all) = (Reader::new(bytes)?, Vec::new(), Vec::new());
            assert_eq!(reader.header, header);
            while let Some(packet) = reader.read(&mut data)? {
                all.push((packet.timestamp, packet.key, data.len()));
            }
            std::io::Result::Ok(all)
        };
        assert_eq!(read_all(&bytes).unwrap(), packets);
        for length in 0..bytes.len() {
            assert!(read_all(&bytes[..length]).map_or(true, |all| all.len() < 3 && packets.starts_with(&all)));
        }
    }
}
