//! The launches around a frame of video, as data, and where their images lie in one arena.

use super::args::{Grid, MISS_BYTES, MotionArgs, Pair, Plane, Seeds, YuvArgs};
use velatura_frame::video::{BINS, BlockMotion, ClipSpec, Guide, Level, Tracking, Yuv, levels};

/// Threads of a block; as in kernels/video/video.cu.
pub const THREADS: (u32, u32) = (32, 8);
pub const KERNELS: [&str; 10] =
    ["unpack", "edit", "pack", "halve", "search", "refine", "flow", "tally", "judge", "confidence"];

pub struct Launch<A> {
    pub kernel: &'static str,
    pub grid: (u32, u32),
    pub args: A,
}

fn by_items<A>(kernel: &'static str, [width, height]: [u32; 2], args: A) -> Launch<A> {
    Launch { kernel, grid: (width.div_ceil(THREADS.0), height.div_ceil(THREADS.1)), args }
}

fn by_warps(kernel: &'static str, args: MotionArgs) -> Launch<MotionArgs> {
    Launch { kernel, grid: (args.blocks.width.div_ceil(THREADS.1), args.blocks.height), args }
}

/// One level's pixels, for even and for odd frames, and its blocks.
struct Storey {
    pixels: [Grid; 2],
    blocks: Grid,
}

/// The device addresses of a clip's images. The memory must start as zeros.
pub struct Arena {
    clip: ClipSpec,
    pub color: u64,
    /// The results follow each other, [`Self::result_bytes`] apart.
    pub results: u64,
    pub result_bytes: usize,
    /// Without estimation, these are empty.
    storeys: Vec<Storey>,
    shared: MotionArgs,
    pub end: u64,
}

impl Arena {
    pub fn new(clip: ClipSpec, start: u64) -> Self {
        let (width, height, mut end) = (clip.yuv.planes.width, clip.yuv.planes.height, start);
        let mut take = |[across, down]: [usize; 2], item_bytes: usize| {
            let address = end;
            end += (across * down * item_bytes).next_multiple_of(256) as u64;
            Grid { items: address, width: across as u32, height: down as u32 }
        };
        let (size, color_bytes) = ([width, height], ClipSpec::COLOR.bytes_per_pixel());
        let color = take(size, color_bytes).items;
        let result_bytes = clip.result_size().area() * color_bytes;
        let results = take([clip.outputs(), 1], result_bytes).items;
        let levels = if clip.tracking == Tracking::Estimate { levels(width, height) } else { Vec::new() };
        let storey = |level: &Level| Storey {
            pixels: [(); 2].map(|()| take(level.pixels, size_of::<Guide>())),
            blocks: take(level.blocks, size_of::<BlockMotion>()),
        };
        let storeys = levels.iter().map(storey).collect();
        let shared = levels.first().map_or(MotionArgs::default(), |finest| MotionArgs {
            whole: take(finest.blocks, size_of::<BlockMotion>()),
            misses: take(size, MISS_BYTES),
            vectors: take(size, ClipSpec::MOTION.bytes_per_pixel()).items,
            confidence: take(size, ClipSpec::CONFIDENCE.bytes_per_pixel()).items,
            counts: take([BINS, 2], size_of::<u32>()).items,
            ..MotionArgs::default()
        });
        Self { clip, color, results, result_bytes, storeys, shared, end }
    }

    /// The addresses of the estimated motion and of its confidence.
    pub fn estimates(&self) -> [u64; 2] {
        [self.shared.vectors, self.shared.confidence]
    }

    fn yuv(kernel: &'static str, yuv: &Yuv, [frame, out, color, result, guide]: [u64; 5]) -> Launch<YuvArgs> {
        let planes = [0, 1, 2, 3].map(|index| {
            let [width, height] = yuv.planes.size(index).map(|side| side as i32);
            let halvings = yuv.planes.chroma.filter(|_| matches!(index, 1 | 2)).unwrap_or([0, 0]);
            Plane {
                offset: yuv.planes.range(index).start as u32,
                width,
                height,
                span: halvings.map(|shift| 1 << shift),
            }
        });
        let Yuv { curve, siting, zero, legal, matrices, gamut, .. } = *yuv;
        let args = YuvArgs {
            frame,
            out,
            color,
            result,
            guide,
            planes,
            bits: yuv.planes.bits,
            curve,
            siting,
            zero,
            legal,
            matrices,
            gamut,
            unused: 0,
        };
        by_items(kernel, yuv.planes.size(0).map(|side| side as u32), args)
    }

    /// From the planes at `frame` to the colour and the guide of frame `number`.
    pub fn unpack(&self, frame: u64, number: usize) -> Launch<YuvArgs> {
        let guide = self.storeys.first().map_or(0, |finest| finest.pixels[number % 2].items);
        Self::yuv("unpack", &self.clip.yuv, [frame, 0, self.color, 0, guide])
    }

    /// From the results, and then from the enlarged source at `upscaled` if the clip has one, to planes that follow
    /// each other at `out`. Those images are spent.
    pub fn pack(&self, frame: u64, upscaled: u64, out: u64) -> impl Iterator<Item = Launch<YuvArgs>> {
        let yuv = self.clip.result_yuv();
        let (frame, color, plain) = match self.clip.upscaled {
            Some(_) => (0, 0, Some(upscaled)),
            None => (frame, self.color, None),
        };
        let results = (0..self.clip.outputs()).map(|index| self.results + (index * self.result_bytes) as u64);
        results.chain(plain).enumerate().flat_map(move |(index, result)| {
            let out = out + (index * yuv.planes.bytes()) as u64;
            ["edit", "pack"].map(|kernel| Self::yuv(kernel, &yuv, [frame, out, color, result, 0]))
        })
    }

    /// Whether [`Self::estimate`] writes a verdict for frame `number`.
    pub fn judges(&self, number: usize) -> bool {
        number > 0 && !self.storeys.is_empty()
    }

    /// The pyramid of frame `number`, and for any but the first its motion.
    pub fn estimate(&self, number: usize, verdict: u64) -> Vec<Launch<MotionArgs>> {
        let level = |index: usize| {
            let (Storey { pixels, blocks }, above) = (&self.storeys[index], self.storeys.get(index + 1));
            MotionArgs {
                pair: Pair { now: pixels[number % 2], before: pixels[1 - number % 2] },
                coarser: above.map_or(Grid::default(), |above| above.pixels[number % 2]),
                seeds: Seeds { blocks: above.map_or(Grid::default(), |above| above.blocks), coarser: 1, unused: 0 },
                blocks: *blocks,
                whole: Grid { items: self.shared.whole.items, ..*blocks },
                verdict,
                ..self.shared
            }
        };
        let halvings = (1..self.storeys.len()).map(|index| level(index - 1));
        let mut launches: Vec<_> = halvings.map(|args| by_items("halve", args.coarser.size(), args)).collect();
        if !self.judges(number) {
            return launches;
        }
        for args in (0..self.storeys.len()).rev().map(level) {
            let among_neighbours = MotionArgs { seeds: Seeds { blocks: args.blocks, coarser: 0, unused: 0 }, ..args };
            launches.extend([by_warps("search", args), by_warps("search", among_neighbours), by_warps("refine", args)]);
        }
        let finest = level(0);
        let (pixels, blocks) = (finest.pair.now.size(), finest.blocks.size());
        let last = [("flow", pixels), ("tally", blocks), ("judge", [1, 1]), ("confidence", pixels)];
        launches.extend(last.map(|(kernel, size)| by_items(kernel, size, finest)));
        launches
    }
}
