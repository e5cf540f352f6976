// One layer of a network. src/network.rs sets the constants in capitals, and lays the weights out in the order of use.
// An image is an array of planes of four channels. An invocation computes up to four planes of 2x2 pixels, and each
// matrix of values holds one plane of them, a pixel to a column.

@group(1) @binding(0) var first_in: texture_2d_array<f32>;
@group(1) @binding(1) var second_in: texture_2d_array<f32>;
@group(1) @binding(2) var result_out: Planes;
@group(1) @binding(3) var<storage> weights: array<mat4x4f>;

const TAPS = SIDE * SIDE;
const STRIDE = select(1, 2, SIDE == 2);
const BORDER = select(0, 1, SIDE == 3);

var<private> sums: array<mat4x4f, 4>;
var<private> next_weight: u32;

fn size_at(level: u32) -> vec2i {
    return (frame.output_size + (1 << level) - 1) >> vec2u(level);
}

// 0 outside the picture. A source that is coarser than the first is repeated.
fn value_at(source: texture_2d_array<f32>, coarser: u32, plane: i32, pixel: vec2i) -> vec4f {
    let size = size_at(SOURCE_LEVEL);
    return select(vec4f(0.0), textureLoad(source, clamped(pixel, size) >> vec2u(coarser), plane, 0), inside(pixel, size));
}

// The planes are written out, so that the sums stay in registers whether or not a compiler unrolls.
fn add(values: mat4x4f) {
    sums[0] += weights[next_weight] * values;
    if PLANES_AT_ONCE > 1 {
        sums[1] += weights[next_weight + 1] * values;
    }
    if PLANES_AT_ONCE > 2 {
        sums[2] += weights[next_weight + 2] * values;
    }
    if PLANES_AT_ONCE > 3 {
        sums[3] += weights[next_weight + 3] * values;
    }
    next_weight += u32(PLANES_AT_ONCE);
}

fn add_source(source: texture_2d_array<f32>, coarser: u32, planes: i32, corner: vec2i) {
    for (var index = 0; index < planes * TAPS; index++) {
        let plane = index / TAPS;
        let pixel = corner * STRIDE - BORDER + vec2i(index % SIDE, index % TAPS / SIDE);
        add(mat4x4f(
            value_at(source, coarser, plane, pixel),
            value_at(source, coarser, plane, pixel + vec2i(STRIDE, 0)),
            value_at(source, coarser, plane, pixel + vec2i(0, STRIDE)),
            value_at(source, coarser, plane, pixel + STRIDE),
        ));
    }
}

fn store_pixel(pixel: vec2i, plane: i32, sum: vec4f) {
    if inside(pixel, size_at(RESULT_LEVEL)) {
        textureStore(result_out, pixel, plane, to_half(select(sum, max(sum, vec4f(0.0)), RECTIFIES)));
    }
}

fn store(corner: vec2i, group: i32, index: i32, sum: mat4x4f) {
    let plane = group * PLANES_AT_ONCE + index;
    if index < PLANES_AT_ONCE && plane < RESULT_PLANES {
        store_pixel(corner, plane, sum[0]);
        store_pixel(corner + vec2i(1, 0), plane, sum[1]);
        store_pixel(corner + vec2i(0, 1), plane, sum[2]);
        store_pixel(corner + 1, plane, sum[3]);
    }
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
    let corner = 2 * vec2i(id.xy);
    if !inside(corner, size_at(RESULT_LEVEL)) {
        return;
    }
    next_weight = group.z * u32(PLANES_AT_ONCE * (1 + TAPS * (FIRST_PLANES + SECOND_PLANES)));
    // The biases are the weights of a channel that is 1 everywhere.
    let one = vec4f(1.0, 0.0, 0.0, 0.0);
    add(mat4x4f(one, one, one, one));
    add_source(first_in, 0u, FIRST_PLANES, corner);
    add_source(second_in, SECOND_COARSER, SECOND_PLANES, corner);
    store(corner, i32(group.z), 0, sums[0]);
    store(corner, i32(group.z), 1, sums[1]);
    store(corner, i32(group.z), 2, sums[2]);
    store(corner, i32(group.z), 3, sums[3]);
}
