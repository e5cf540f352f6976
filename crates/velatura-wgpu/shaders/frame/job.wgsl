// What the stages of a frame read and write, apart from the user's images.

struct Job {
    // Width, height, format code and first word of each image. One that is missing has no width.
    images: array<vec4u, 7>,
    output_format: u32, outputs: u32, output_words: u32, padding: u32,
    // velatura-frame's `Params`, field for field.
    size: vec2u, working: vec2u, field: vec2u,
    white: f32, seed: u32, style: f32, first_tone: f32, later_tone: f32, structure: f32, skin: f32,
    motion_x: f32, motion_y: f32, depth_tolerance: f32, blend_scale: f32, intensity: f32, color_strength: f32,
    gain_r: f32, gain_g: f32, gain_b: f32,
    black: f32, range: f32, temperature: vec4f, tint: vec4f, exposure: f32, contrast: f32,
    zone_0: f32, zone_1: f32, zone_2: f32, zone_3: f32, zone_4: f32, gamma: f32, saturation: f32, vibrance: f32,
    bytes_0: u32, bytes_1: u32, bytes_2: u32,
}

const COLOR = 0u;
const BASE = 1u;
const MASK = 2u;
const MOTION = 3u;
const CONFIDENCE = 4u;
const DEPTH = 5u;
const UI = 6u;

// The fields of `Params` that are bytes.
const ENCODING = 0u;
const PREMULTIPLIED = 1u;
const MASK_BLEND = 3u;
const CLAMPS = 4u;
const OKLAB = 5u;
const AUTO_MASK = 6u;
const HISTORY = 7u;
const DEPTH_TEST = 8u;
const UI_IN_ALPHA = 9u;
const PRECISE = 10u;
const GRADED = 11u;

const SRGB = 0u;
const LINEAR = 1u;
const HDR = 2u;

// A band of rows, the word of its buffer that `work` starts at, and what `earlier` holds.
struct Stage { zero: u32, top: u32, bottom: u32, base: u32, later_pass: u32, has_earlier: u32 }

@group(0) @binding(0) var<uniform> stage: Stage;
// The lanes, the head or the edits.
@group(0) @binding(1) var<storage, read_write> work: array<u32>;
// Texels are three halves and the upper half of a depth.
@group(0) @binding(2) var<storage, read_write> kept: array<vec2u>;
@group(0) @binding(3) var<storage> history: array<vec2u>;
// The shrunk source, or the previous pass's kept image.
@group(0) @binding(4) var<storage> earlier: array<vec2u>;
@group(0) @binding(5) var<storage> radii: array<u32>;
// The enlarged source, if the colour is smaller than the output.
@group(0) @binding(6) var<storage, read_write> upscaled: array<vec4f>;
@group(1) @binding(0) var<uniform> job: Job;

fn unknown_zero() -> u32 { return stage.zero; }
fn choice(index: u32) -> u32 { return (vec3u(job.bytes_0, job.bytes_1, job.bytes_2)[index / 4u] >> (8u * (index % 4u))) & 255u; }
fn on(index: u32) -> bool { return choice(index) != 0u; }
fn given(image: u32) -> bool { return job.images[image].x != 0u; }
fn working_index(at: vec2u) -> u32 { return at.y * job.working.x + at.x; }

fn is_upscaled() -> bool { return any(job.images[COLOR].xy != job.size); }

// The colour at a pixel of the output.
fn color_at(at: vec2u) -> vec4f {
    if is_upscaled() { return upscaled[at.y * job.size.x + at.x]; }
    return read_pixel(COLOR, at);
}

fn nearest(image: u32, at: vec2u, size: vec2u) -> vec4f {
    let own = job.images[image].xy;
    return read_pixel(image, select((2u * at + 1u) * own / (2u * size), at, own == size));
}

fn texel(color: vec4f, depth: f32) -> vec2u {
    let words = pack_halves(to_half(color));
    return vec2u(words.x, (words.y & 0xffffu) | (bitcast<u32>(depth) & 0xffff0000u));
}

// Finite values stay finite.
fn storable_half(x: vec4f) -> vec4f { return to_half(select(x, limit(x, -HALF_MAX, HALF_MAX), finite(x))); }

// The display-encoded colour of a working pixel.
fn pass_color(at: vec2u) -> vec4f {
    if stage.has_earlier != 0u { return unpack_halves(earlier[working_index(at)]); }
    return source(color_at(at)).proxy;
}
