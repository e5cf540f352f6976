// What every kernel of both stages knows about the frame. `Params` mirrors src/params.rs.

struct Params {
    // (x w, y w, view z, 1) to view space, where x and y are normalised device coordinates and w is clip space's.
    unproject: mat4x4f,
    to_previous_view: mat4x4f,
    previous_projection: mat4x4f,
    // (x, y, 1, 0) to the direction of the ray through there, in world space: now, and in the previous frame.
    to_ray: array<mat4x4f, 2>,
    // View z is the ratio of these two products with (x, y, depth - depth_origin, 1).
    depth_to_z: array<vec4f, 2>,
    size: vec2i,
    previous_size: vec2i,
    output_size: vec2i,
    jitter: vec2f,
    motion_scale: vec2f,
    // Previous minus current jitter, in UV.
    jitter_change: vec2f,
    // Clip space's w, from (view z, 1).
    z_to_w: vec2f,
    depth_origin: f32,
    // The sign of view z in front of the camera.
    forward: f32,
    // The value of the depth texture at the far plane.
    far: f32,
    exposure: f32,
    albedo_floor: f32,
    halo_limit: f32,
    flags: u32,
}

const HAS_HISTORY = 1u;
const HAS_CAMERA = 2u;
const LINEAR_DEPTH = 4u;
const REVERSED_DEPTH = 8u;
const MOTION_HAS_DEPTH = 16u;
const HAS_ROUGHNESS = 32u;
const HAS_EMISSION = 64u;
const UNSIGNED_NORMALS = 128u;
const MOTION_HAS_JITTER = 256u;

const BRIGHTEST = 65000.0;

@group(0) @binding(0) var<uniform> frame: Params;

fn has(flag: u32) -> bool {
    return (frame.flags & flag) != 0u;
}

fn inside(pixel: vec2i, size: vec2i) -> bool {
    return all(vec2u(pixel) < vec2u(size));
}

fn clamped(pixel: vec2i, size: vec2i) -> vec2i {
    return clamp(pixel, vec2i(0), size - 1);
}

fn to_ndc(uv: vec2f) -> vec2f {
    return (uv - 0.5) * vec2f(2.0, -2.0);
}

fn luminance(colour: vec3f) -> f32 {
    return dot(colour, vec3f(0.2126, 0.7152, 0.0722));
}

// NaN and negatives become 0. Compilers may assume that floats are finite, so this works on the bits.
fn bounded(value: vec4f, most: f32) -> vec4f {
    let bits = bitcast<vec4u>(value);
    return bitcast<vec4f>(select(min(bits, vec4u(bitcast<u32>(most))), vec4u(0), bits > vec4u(0x7f800000u)));
}

// NaN and infinities become 0.
fn finite(value: vec4f) -> vec4f {
    let bits = bitcast<vec4u>(value);
    return bitcast<vec4f>(select(bits, vec4u(0), (bits & vec4u(0x7f800000u)) == vec4u(0x7f800000u)));
}

// The nearest half. A device may truncate as it stores one, which would darken history frame by frame.
fn to_half(value: vec4f) -> vec4f {
    let bits = bitcast<vec4u>(clamp(value, vec4f(-BRIGHTEST), vec4f(BRIGHTEST)));
    return bitcast<vec4f>((bits + vec4u(0x1000u)) & vec4u(0xffffe000u));
}

fn pack_halves(value: vec4f) -> vec2u {
    let rounded = to_half(value);
    return vec2u(pack2x16float(rounded.xy), pack2x16float(rounded.zw));
}

fn unpack_halves(bits: vec2u) -> vec4f {
    return vec4f(unpack2x16float(bits.x), unpack2x16float(bits.y));
}

// The cubic's weights on each axis, at distances up to 2.
fn catmull_rom(d: vec2f) -> vec2f {
    return select(((2.5 - 0.5 * d) * d - 4.0) * d + 2.0, (1.5 * d - 2.5) * d * d + 1.0, d < vec2f(1.0));
}
