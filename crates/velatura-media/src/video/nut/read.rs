//! Reading the NUT that ffmpeg writes, from start to end.

use std::io::{BufRead, Error, ErrorKind, Read, Result};

use super::{FILE_ID, Header, MAIN, Packet, SHORT_BYTES, STREAM, SYNCPOINT, flag};
use crate::video::Ratio;

fn require(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(ErrorKind::InvalidData, "the NUT stream is damaged")) }
}

pub(super) trait Fields: Read + Sized {
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| bytes)
    }

    fn number(&mut self) -> Result<u64> {
        let mut number = 0;
        loop {
            let [byte] = self.array()?;
            number = number << 7 | u64::from(byte & 0x7F);
            if byte < 0x80 {
                return Ok(number);
            }
        }
    }

    fn numbers<const N: usize>(&mut self) -> Result<[u64; N]> {
        let mut numbers = [0; N];
        numbers.iter_mut().try_for_each(|number| self.number().map(|read| *number = read)).map(|()| numbers)
    }

    /// Memory grows with what arrives, not with what a length claims.
    fn append(&mut self, length: u64, to: &mut Vec<u8>) -> Result<()> {
        if self.take(length).read_to_end(to)? as u64 == length { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    fn string(&mut self) -> Result<Vec<u8>> {
        let (length, mut bytes) = (self.number()?, Vec::new());
        self.append(length, &mut bytes).map(|()| bytes)
    }

    /// A start code and what follows it.
    fn packet(&mut self) -> Result<(u64, Vec<u8>)> {
        let (start_code, length, mut body) = (u64::from_be_bytes(self.array()?), self.number()?, Vec::new());
        if length > SHORT_BYTES {
            self.array::<4>()?;
        }
        self.append(length, &mut body).map(|()| (start_code, body))
    }
}

impl<R: Read> Fields for R {}

/// What a frame's first byte stands for.
#[derive(Clone, Copy, Default)]
struct Code {
    flags: u64,
    pts_delta: i64,
    size_step: u64,
    size: u64,
    reserved: u64,
    elided: u64,
}

fn frame_codes(main: &mut &[u8]) -> Result<Vec<Code>> {
    let (mut codes, mut code) = (Vec::new(), Code { size_step: 1, ..Code::default() });
    while codes.len() < 256 {
        let [flags, fields] = main.numbers()?;
        let fields = (0..fields).map(|_| main.number()).collect::<Result<Vec<_>>>()?;
        let field = |index: usize| fields.get(index).copied();
        let signed = |number: u64| if number & 1 == 1 { (number / 2 + 1) as i64 } else { -((number / 2) as i64) };
        code = Code {
            flags,
            pts_delta: field(0).map_or(code.pts_delta, signed),
            size_step: field(1).unwrap_or(code.size_step),
            size: field(3).unwrap_or(0),
            reserved: field(4).unwrap_or(0),
            elided: field(7).unwrap_or(code.elided),
        };
        let count = field(5).unwrap_or(code.size_step.wrapping_sub(code.size));
        require((1..=256).contains(&count))?;
        for offset in 0..count {
            if codes.len() == usize::from(b'N') {
                codes.push(Code { flags: flag::INVALID, ..code });
            }
            codes.push(Code { size: code.size.wrapping_add(offset), ..code });
        }
    }
    Ok(codes)
}

pub(in crate::video) struct Reader<R> {
    pub input: R,
    pub header: Header,
    codes: Vec<Code>,
    /// Common starts of short frames, which are left out of the file.
    elided: Vec<Vec<u8>>,
    pts_shift: u64,
    last_pts: i64,
}

impl<R: BufRead> Reader<R> {
    pub fn new(mut input: R) -> Result<Self> {
        require(input.array::<25>()? == FILE_ID)?;
        let ((first, main), (second, stream)) = (input.packet()?, input.packet()?);
        let (main, stream) = (&mut &main[..], &mut &stream[..]);
        let version = main.number()?;
        if version == 4 {
            let _minor_version = main.number()?;
        }
        let [streams, _, time_bases, step, steps] = main.numbers()?;
        require((first, second, streams, time_bases) == (MAIN, STREAM, 1, 1))?;
        require(matches!(version, 3 | 4) && step > 0 && steps > 0)?;
        let codes = frame_codes(main)?;
        let elided = (0..=main.number()?).map(|index| if index == 0 { Ok(Vec::new()) } else { main.string() });
        let elided = elided.collect::<Result<_>>()?;

        let ([_, _], fourcc) = (stream.numbers()?, stream.string()?);
        let ([_, pts_shift, _, delay, _], extradata) = (stream.numbers()?, stream.string()?);
        let [width, height, across, down] = stream.numbers()?;
        require(pts_shift < 16)?;
        let aspect = (across > 0 && down > 0).then_some(Ratio(across, down));
        let header =
            Header { version, fourcc, time_base: Ratio(step, steps), delay, extradata, size: [width, height], aspect };
        Ok(Self { input, header, codes, elided, pts_shift, last_pts: 0 })
    }

    /// The next frame, whose bytes replace those of `data`.
    pub fn read(&mut self, data: &mut Vec<u8>) -> Result<Option<Packet>> {
        loop {
            match self.input.fill_buf()?.first() {
                None => return Ok(None),
                Some(b'N') => match self.input.packet()? {
                    (SYNCPOINT, body) => self.last_pts = (&body[..]).number()? as i64,
                    _ => continue,
                },
                Some(_) => return self.frame(data).map(Some),
            }
        }
    }

    fn frame(&mut self, data: &mut Vec<u8>) -> Result<Packet> {
        let input = &mut self.input;
        let code = self.codes[usize::from(input.array::<1>()?[0])];
        require(code.flags & flag::INVALID == 0)?;
        let flags = code.flags ^ if code.flags & flag::CODED != 0 { input.number()? } else { 0 };
        let order =
            [flag::STREAM_ID, flag::CODED_PTS, flag::SIZE_MSB, flag::MATCH_TIME, flag::HEADER_INDEX, flag::RESERVED];
        let [_, pts, size, _, elided, reserved] =
            order.map(|flag| (flags & flag != 0).then(|| input.number()).transpose());
        (0..reserved?.unwrap_or(code.reserved)).try_for_each(|_| input.number().map(drop))?;
        if flags & flag::CHECKSUM != 0 {
            input.array::<4>()?;
        }
        let mask = (1 << self.pts_shift) - 1;
        let low = self.last_pts.wrapping_sub(mask / 2);
        self.last_pts = match pts?.map(|coded| coded as i64) {
            None => self.last_pts.wrapping_add(code.pts_delta),
            Some(coded) if coded <= mask => (coded.wrapping_sub(low) & mask).wrapping_add(low),
            Some(coded) => coded - mask - 1,
        };
        let size = code.size.saturating_add(size?.unwrap_or(0).saturating_mul(code.size_step));
        let start = self.elided.get(if size > SHORT_BYTES { 0 } else { elided?.unwrap_or(code.elided) as usize });
        require(start.is_some_and(|start| start.len() as u64 <= size))?;
        data.clear();
        data.extend(start.into_iter().flatten());
        input.append(size - data.len() as u64, data)?;
        let timestamp = self.last_pts.wrapping_sub(self.header.bias());
        Ok(Packet { timestamp, key: flags & flag::KEY != 0, has_side_data: flags & flag::SIDE_DATA != 0 })
    }
}
