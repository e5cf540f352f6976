// At output size: adds the samples that fell near each pixel to its reprojected history.

@group(1) @binding(0) var colour_in: texture_2d<f32>;
@group(1) @binding(1) var survey_in: texture_2d<f32>;
@group(1) @binding(2) var previous_survey_in: texture_2d<f32>;
@group(1) @binding(3) var history_in: texture_2d<f32>;
@group(1) @binding(4) var previous_track_in: texture_2d<f32>;
@group(1) @binding(5) var history_out: texture_storage_2d<rgba16float, write>;
// Motion in output pixels, and how many frames' worth of samples the history holds.
@group(1) @binding(6) var track_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(7) var colour_out: Output;

// A sample's weight halves this many times in a square output pixel. That is a little wider than a one-pixel box.
const FOCUS = 6.0;
// The most frames that history counts for, and how many an interpolation of the samples counts for.
const LONG = 32.0;
const GUESS = 0.2;

// A workgroup's 16 pixels span at most 16 samples, and a pixel reads 4 around itself.
const SIDE = 20;
var<workgroup> tile: array<vec4f, SIDE * SIDE>;

// Where an output pixel's centre lies, when the samples lie at whole numbers.
fn among_samples(pixel: vec2i) -> vec2f {
    return (vec2f(pixel) + 0.5) * vec2f(frame.size) / vec2f(frame.output_size) - 0.5 - frame.jitter;
}

// Bright samples count for a little less, so that the edge of a lamp does not flicker.
fn steadiness(colour: vec4f) -> f32 {
    return 1.0 / (1.0 + 0.125 * frame.exposure * luminance(colour.rgb));
}

struct Samples {
    // The samples within the pixel, weighted; on average, the weights of a frame sum to 1.
    near: vec4f,
    near_weight: f32,
    // The same sum of weights, without regard to brightness.
    frames: f32,
    // A smooth interpolation, for pixels that have no history.
    guess: vec4f,
    lowest: vec4f,
    highest: vec4f,
}

fn gather(first: vec2i, fraction: vec2f) -> Samples {
    let ratio = vec2f(frame.output_size) / vec2f(frame.size);
    var it = Samples(vec4f(0.0), 0.0, 0.0, vec4f(0.0), vec4f(BRIGHTEST), vec4f(0.0));
    for (var i = 0; i < 16; i++) {
        let tap = vec2i(i & 3, i >> 2u);
        let colour = tile[(first.y + tap.y) * SIDE + first.x + tap.x];
        let d = abs(vec2f(tap - 1) - fraction);
        let cubic = catmull_rom(d);
        it.guess += colour * cubic.x * cubic.y;
        let weight = exp2(-FOCUS * dot(d * ratio, d * ratio)) * ratio.x * ratio.y * FOCUS * log(2.0) / radians(180.0);
        it.near += colour * weight * steadiness(colour);
        it.near_weight += weight * steadiness(colour);
        it.frames += weight;
        if max(d.x, d.y) <= 1.05 {
            it.lowest = min(it.lowest, colour);
            it.highest = max(it.highest, colour);
        }
    }
    it.guess = clamp(it.guess, it.lowest, it.highest);
    // Without jitter the samples never fall elsewhere, and each would grow into a block.
    if all(vec4f(frame.jitter, frame.jitter_change) == vec4f(0.0)) {
        return Samples(it.guess * steadiness(it.guess), steadiness(it.guess), 1.0, it.guess, it.lowest, it.highest);
    }
    return it;
}

// Of the 2x2 samples from `first`: the motion and distance of the nearest, and the most slack.
fn nearest(survey: texture_2d<f32>, first: vec2i, size: vec2i) -> vec4f {
    var best = textureLoad(survey, clamped(first, size), 0);
    for (var i = 1; i < 4; i++) {
        let other = textureLoad(survey, clamped(first + vec2i(i & 1, i >> 1u), size), 0);
        best = vec4f(select(best.xyz, other.xyz, other.z < best.z), max(best.w, other.w));
    }
    return best;
}

// 1 where something nearer, and with another motion, hid this place in the previous frame.
fn uncovered(now: vec4f, uv: vec2f) -> f32 {
    let first = vec2i(floor(uv * vec2f(frame.previous_size) - 0.5));
    let before = nearest(previous_survey_in, first, frame.previous_size);
    let apart = length((before.xy - now.xy) * vec2f(frame.output_size));
    return select(0.0, saturate(apart - 0.25), before.z < now.z - 0.05 * abs(now.z));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let pixel = vec2i(id.xy);
    let corner = vec2i(floor(among_samples(pixel - vec2i(local.xy)))) - 1;
    for (var i = i32(local.y * 16 + local.x); i < SIDE * SIDE; i += 256) {
        let texel = clamped(corner + vec2i(i % SIDE, i / SIDE), frame.size);
        tile[i] = bounded(textureLoad(colour_in, texel, 0), BRIGHTEST);
    }
    workgroupBarrier();
    if !inside(pixel, frame.output_size) {
        return;
    }
    let place = among_samples(pixel);
    let samples = gather(vec2i(floor(place)) - 1 - corner, fract(place));
    let survey = nearest(survey_in, vec2i(floor(place)), frame.size);
    let motion = survey.xy * vec2f(frame.output_size);
    let before = vec2f(pixel) + motion;

    var history = vec4f(0.0);
    var frames = 0.0;
    if has(HAS_HISTORY) && inside(vec2i(round(before)), frame.output_size) {
        let kept = 1.0 - uncovered(survey, (before + 0.5) / vec2f(frame.output_size));
        let slack = vec4f(vec3f(survey.w * kept), 0.0);
        let old = history_at(before);
        history = clamp(old, max(samples.lowest - slack, vec4f(0.0)), samples.highest + slack);
        // History is worth less after it had to be clamped, and after the blur of resampling.
        let stale = length(old - history) / (length(samples.highest - samples.lowest) + 0.02 * length(history) + 1e-6);
        let blur = fract(before) * (1.0 - fract(before));
        let most = 1.0 / (1.0 / LONG + 0.6 * (blur.x + blur.y) + 0.3 * stale + 3.0 * (1.0 - kept));
        frames = min(textureLoad(previous_track_in, vec2i(round(before)), 0).z, most);
    }
    let guessed = max(GUESS - frames, 0.0);
    let weights = vec2f(frames * steadiness(history), guessed * steadiness(samples.guess));
    let sum = history * weights.x + samples.guess * weights.y + samples.near;
    let colour = min(sum / (weights.x + weights.y + samples.near_weight), vec4f(BRIGHTEST));
    textureStore(history_out, pixel, to_half(colour));
    textureStore(track_out, pixel, to_half(vec4f(motion, frames + guessed + samples.frames, 0.0)));
    textureStore(colour_out, pixel, to_output(colour));
}
