// How the denoiser's kernels store what they share, and when two pixels show one surface.

// The roughness of a pixel that is sky, or has no normal.
const NO_SURFACE = -1.0;

fn sign_or_one(v: vec2f) -> vec2f {
    return select(vec2f(-1.0), vec2f(1.0), v >= vec2f(0.0));
}

fn to_octahedral(direction: vec3f) -> vec2f {
    let n = direction / dot(abs(direction), vec3f(1.0));
    return select((1.0 - abs(n.yx)) * sign_or_one(n.xy), n.xy, n.z >= 0.0) * 0.5 + 0.5;
}

fn from_octahedral(code: vec2f) -> vec3f {
    let v = code * 2.0 - 1.0;
    let z = 1.0 - abs(v.x) - abs(v.y);
    return normalize(vec3f(v - sign_or_one(v) * max(-z, 0.0), z));
}

struct Albedos {
    diffuse: vec3f,
    specular: vec3f,
}

fn unpack_albedos(bits: vec4u) -> Albedos {
    return Albedos(unpack_halves(bits.xy).rgb, unpack_halves(bits.zw).rgb);
}

// The two lobes are shares of one colour, so the filters work on one light, of which each lobe is this multiple.
fn lobe_gains(albedos: Albedos) -> Albedos {
    let diffuse = min(albedos.diffuse / frame.albedo_floor, vec3f(1.0));
    let specular = min(albedos.specular / frame.albedo_floor, vec3f(1.0));
    let sum = clamp(diffuse + specular, vec3f(1e-6), vec3f(1.0));
    return Albedos(diffuse / sum, specular / sum);
}

// All that a filter needs of a pixel, in one 16-byte texel.
struct Cell {
    light: vec3f,
    // In history, how many frames the light is a mean of. In the spatial filter, its standard error.
    extra: f32,
    // 1 / distance, which is linear across the picture of a plane. 0 where the colour bypasses the denoiser.
    nearness: f32,
    normal: vec3f,
    // How much of the light is sharp reflection.
    gloss: f32,
}

fn pack_cell(cell: Cell) -> vec4u {
    let surface = pack4x8snorm(vec4f(cell.normal, cell.gloss));
    return vec4u(pack_halves(vec4f(cell.light, cell.extra)), bitcast<u32>(cell.nearness), surface);
}

fn unpack_cell(bits: vec4u) -> Cell {
    let light = unpack_halves(bits.xy);
    let surface = unpack4x8snorm(bits.w);
    return Cell(light.rgb, light.a, bitcast<f32>(bits.z), surface.xyz, surface.w);
}

fn nearness_of(z: f32) -> f32 {
    return 1.0 / max(abs(z), 1e-9);
}

// The gentler slope on each axis, and none on a ridge, so that it never reaches across an edge.
fn slope_of(before: vec2f, centre: f32, after: vec2f) -> vec2f {
    let a = centre - before;
    let b = after - centre;
    return max(min(a, b), vec2f(0.0)) + min(max(a, b), vec2f(0.0));
}

// 0 for a neighbour on the centre's plane with its normal and finish. A weight is 2 to the minus this.
fn unlikeness(centre: Cell, slope: vec2f, other: Cell, offset: vec2f) -> f32 {
    let off_plane = abs(other.nearness - centre.nearness - dot(slope, offset));
    let tolerance = 0.005 * centre.nearness + 0.5 * length(slope) * length(offset);
    let turn = other.normal - centre.normal;
    // A reflection changes faster with the normal than diffuse light does.
    let turned = mix(40.0, 440.0, centre.gloss) * dot(turn, turn);
    let sum = off_plane / tolerance + turned + 20.0 * abs(other.gloss - centre.gloss);
    return select(1e3, sum, other.nearness > 0.0);
}
