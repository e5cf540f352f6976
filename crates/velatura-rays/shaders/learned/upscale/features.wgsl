// At output size: reprojects history, and describes each pixel to the network.

@group(1) @binding(1) var located_in: texture_2d<f32>;
@group(1) @binding(2) var meter_in: texture_2d<f32>;
@group(1) @binding(3) var history_in: texture_2d<f32>;
// Motion in output pixels, history's count of frames, and the distance in octaves.
@group(1) @binding(4) var track_in: texture_2d<f32>;
// History's colour, then this frame's track with history's count.
@group(1) @binding(5) var past_out: Planes;
@group(1) @binding(6) var features_out: Planes;

// A pixel moves as the nearest thing among the samples within this distance on each axis.
const MOTION_REACH = 0.8;

// The motion and the distance, and how far the 3x3 samples' motions stray from it.
fn locate(samples: Samples) -> vec4f {
    var nearest = vec3f(0.0, 0.0, 2e9);
    var least = vec2f(1e9);
    var most = vec2f(-1e9);
    for (var i = 0; i < 9; i++) {
        let tap = vec2i(i % 3, i / 3) - 1;
        let other = textureLoad(located_in, clamped(samples.middle + tap, frame.size), 0).xyz;
        let is_near = all(abs(vec2f(tap) - samples.offset) <= vec2f(MOTION_REACH));
        nearest = select(nearest, other, is_near && other.z < nearest.z);
        least = min(least, other.xy);
        most = max(most, other.xy);
    }
    let stray = max(most - nearest.xy, nearest.xy - least);
    return vec4f(nearest, max(stray.x, stray.y));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !inside(pixel, frame.output_size) {
        return;
    }
    let samples = samples_around(pixel);
    let located = locate(samples);
    let motion = located.xy;
    let depth = octaves(located.z);
    let before = vec2f(pixel) + motion;
    let texel = vec2i(floor(before + 0.5));
    var old = samples.cubic;
    var track = vec4f(motion, 0.0, depth);
    if has(HAS_HISTORY) && inside(texel, frame.output_size) {
        old = max(history_at(before), vec4f(0.0));
        track = textureLoad(track_in, texel, 0);
    }
    textureStore(past_out, pixel, 0, to_half(old));
    textureStore(past_out, pixel, 1, to_half(vec4f(motion, track.z, depth)));

    let key = textureLoad(meter_in, vec2i(0), 0).x;
    let new_tones = tones(samples.cubic.rgb / key);
    let old_tones = tones(old.rgb / key);
    let range = vec3f(luminance(colour_at(samples.middle).rgb), luminance(samples.lowest.rgb), luminance(samples.highest.rgb));
    let between = fract(before) * (1.0 - fract(before));
    let outside = length(old_tones - tones(clamp(old, samples.lowest, samples.highest).rgb / key));
    let changes = vec2f(squash(length(track.xy - motion)), squash(5.0 * (track.w - depth)));
    describe(pixel, 0, vec4f(new_tones, f32(is_jittered())));
    describe(pixel, 1, vec4f(6.0 * (old_tones - new_tones), 2.0 * inverseSqrt(track.z + 1.0) - 1.0));
    describe(pixel, 2, vec4f(4.0 * (tones(range / key) - tone(luminance(samples.cubic.rgb) / key)), squash(located.w)));
    describe(pixel, 3, vec4f(2.0 * samples.offset, 0.5 * (ratio().x + ratio().y) - 1.0, 3.0 * (between.x + between.y)));
    describe(pixel, 4, vec4f(changes, squash(length(motion)), 6.0 * outside));
}
