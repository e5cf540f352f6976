// From each pixel's 7x7 neighbourhood: whether its long mean lags behind the light, and how uncertain it is.

@group(1) @binding(0) var cells_in: texture_2d<u32>;
@group(1) @binding(1) var recent_in: texture_2d<f32>;
@group(1) @binding(2) var history_out: texture_storage_2d<rgba32uint, write>;
@group(1) @binding(3) var cells_out: texture_storage_2d<rgba32uint, write>;

// A lead counts as lag from this many variances on, and then history keeps about this many frames.
const SIGNIFICANT = 6.5;
const AFTER_LAG = 4.0;
// How much of a pixel's variance is its own, and not its neighbours'. It makes an outlier yield.
const OWN = 0.7;
// For this many frames, a pixel has little variance over time, and is filtered the harder by this factor.
const YOUNG = 4.0;
const YOUNG_VARIANCE = 6.0;

const RADIUS = 3;
const SIDE = 16 + 2 * RADIUS;

// The long mean's luminance, the short mean's lead over it, and the variance of one frame; then the cell's surface.
var<workgroup> statistics: array<vec3f, SIDE * SIDE>;
var<workgroup> surfaces: array<vec2u, SIDE * SIDE>;

fn load_tile(corner: vec2i, first: i32) {
    for (var i = first; i < SIDE * SIDE; i += 256) {
        let pixel = corner + vec2i(i % SIDE, i / SIDE) - RADIUS;
        let bits = textureLoad(cells_in, clamped(pixel, frame.size), 0);
        let recent = textureLoad(recent_in, clamped(pixel, frame.size), 0);
        let long = luminance(unpack_cell(bits).light);
        statistics[i] = vec3f(long, luminance(recent.rgb) - long, recent.a * recent.a);
        surfaces[i] = select(vec2u(0), bits.zw, inside(pixel, frame.size));
    }
}

fn surface_at(index: i32) -> Cell {
    return unpack_cell(vec4u(0, 0, surfaces[index]));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let pixel = vec2i(id.xy);
    load_tile(pixel - vec2i(local.xy), i32(local.y * 16 + local.x));
    workgroupBarrier();
    if !inside(pixel, frame.size) {
        return;
    }
    var cell = unpack_cell(textureLoad(cells_in, pixel, 0));
    if cell.nearness == 0.0 {
        textureStore(history_out, pixel, vec4u(0));
        textureStore(cells_out, pixel, vec4u(0));
        return;
    }
    let centre = (i32(local.y) + RADIUS) * SIDE + i32(local.x) + RADIUS;
    let before = vec2f(surface_at(centre - 1).nearness, surface_at(centre - SIDE).nearness);
    let after = vec2f(surface_at(centre + 1).nearness, surface_at(centre + SIDE).nearness);
    let slope = slope_of(before, cell.nearness, after);

    var sum = vec3f(0.0);
    var squares = vec2f(0.0);
    var weights = vec2f(0.0);
    for (var y = -RADIUS; y <= RADIUS; y++) {
        for (var x = -RADIUS; x <= RADIUS; x++) {
            let offset = vec2f(vec2i(x, y));
            let index = centre + y * SIDE + x;
            let weight = exp2(-0.5 * unlikeness(cell, slope, surface_at(index), offset) - 0.05 * dot(offset, offset));
            let other = statistics[index];
            sum += other * weight;
            squares += other.xy * other.xy * weight;
            weights += vec2f(weight, weight * weight);
        }
    }
    let mean = sum / weights.x;
    let spread = max(squares / weights.x - mean.xy * mean.xy, vec2f(0.0));

    // Noise gives the neighbours leads of either sign. A change of light gives them all the same.
    let chance = spread.y * weights.y / (weights.x * weights.x);
    let lag = saturate(1.0 - SIGNIFICANT * chance / max(mean.y * mean.y, 1e-20)) * saturate(weights.x - 1.5) * 0.85;
    cell.light = max(mix(cell.light, textureLoad(recent_in, pixel, 0).rgb, lag), vec3f(0.0));
    cell.extra = 1.0 / mix(1.0 / cell.extra, max(1.0 / cell.extra, 1.0 / AFTER_LAG), lag);
    textureStore(history_out, pixel, pack_cell(cell));

    // A young pixel has no variance over time yet, so its neighbours stand in for its past.
    let own = statistics[centre];
    let in_space = mix(spread.x, (own.x - mean.x) * (own.x - mean.x), OWN);
    let in_time = mix(mean.z, own.z, OWN) / cell.extra;
    cell.extra = sqrt(mix(in_space * YOUNG_VARIANCE, in_time, saturate((cell.extra - 1.0) / YOUNG)));
    textureStore(cells_out, pixel, pack_cell(cell));
}
