//! Writing NUT in its plainest form: one frame code, and a syncpoint before every frame.

use std::io::{Result, Write};

use super::{FILE_ID, Header, INFO, MAIN, Packet, SHORT_BYTES, STREAM, SYNCPOINT, flag};
use crate::video::Ratio;

const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::Algorithm { xorout: 0, ..crc::CRC_32_CKSUM });
const PTS_SHIFT: u64 = 7;

#[derive(Default)]
pub(super) struct Fields(pub Vec<u8>);

impl Fields {
    fn numbers(mut self, numbers: &[u64]) -> Self {
        for number in numbers {
            let groups = (0..=number.max(&1).ilog2() / 7).rev();
            self.0.extend(groups.map(|group| (number >> (7 * group)) as u8 & 0x7F | u8::from(group > 0) << 7));
        }
        self
    }

    fn bytes(self, bytes: &[u8]) -> Self {
        Self([&self.numbers(&[bytes.len() as u64]).0, bytes].concat())
    }

    fn checked(mut self) -> Vec<u8> {
        self.0.extend(CRC.checksum(&self.0).to_be_bytes());
        self.0
    }

    fn packet(self, start_code: u64) -> Vec<u8> {
        let body = self.checked();
        let head = Self(start_code.to_be_bytes().into()).numbers(&[body.len() as u64]);
        [if body.len() as u64 > SHORT_BYTES { head.checked() } else { head.0 }, body].concat()
    }
}

pub(super) fn fields(numbers: &[u64]) -> Fields {
    Fields::default().numbers(numbers)
}

pub(in crate::video) struct Writer<W> {
    out: W,
    bias: i64,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W, header: &Header, rate: Ratio) -> Result<Self> {
        let Header { version, fourcc, time_base, delay, extradata, size: [width, height], aspect } = header;
        let main = if *version == 4 { fields(&[4, 1]) } else { fields(&[3]) };
        // Streams, distance between syncpoints, and one time base.
        let main = main.numbers(&[1, 65536, 1, time_base.0, time_base.1]);
        // One run of 255 frame codes with six fields, and no elided headers.
        let every_frame = flag::CODED | flag::CODED_PTS | flag::SIZE_MSB | flag::CHECKSUM;
        let main = main.numbers(&[every_frame, 6, 0, 1, 0, 0, 0, 255, 0]);
        let Ratio(across, down) = aspect.unwrap_or(Ratio(0, 0));
        let stream = fields(&[0, 0]).bytes(fourcc).numbers(&[0, PTS_SHIFT, 1, *delay, 0]).bytes(extradata);
        let stream = stream.numbers(&[*width, *height, across, down, 0]);
        // One entry for the first stream; 2 marks a string.
        let info = fields(&[1, 0, 0, 0, 1]).bytes(b"r_frame_rate").numbers(&[2]);
        let info = info.bytes(format!("{}/{}", rate.0, rate.1).as_bytes());
        out.write_all(&[FILE_ID, &main.packet(MAIN), &stream.packet(STREAM), &info.packet(INFO)].concat())?;
        Ok(Self { out, bias: header.bias() })
    }

    pub fn write(&mut self, packet: Packet, data: &[u8]) -> Result<()> {
        let pts = (packet.timestamp + self.bias).max(0) as u64;
        let flags = (u64::from(packet.key) * flag::KEY) | (u64::from(packet.has_side_data) * flag::SIDE_DATA);
        let frame = fields(&[0, flags, pts + (1 << PTS_SHIFT), data.len() as u64]);
        self.out.write_all(&[fields(&[pts, 0]).packet(SYNCPOINT), frame.checked()].concat())?;
        self.out.write_all(data)
    }
}
