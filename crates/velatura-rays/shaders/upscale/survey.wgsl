// At render size: each sample's motion and distance, and how far thin detail may take history outside its neighbours.

@group(1) @binding(2) var colour_in: texture_2d<f32>;
@group(1) @binding(3) var previous_survey_in: texture_2d<f32>;
@group(1) @binding(4) var survey_out: texture_storage_2d<rgba32float, write>;

fn colour_at(pixel: vec2i) -> vec3f {
    return bounded(textureLoad(colour_in, clamped(pixel, frame.size), 0), BRIGHTEST).rgb;
}

// How far a sample stands out from both of two opposite neighbours. An edge is no ridge.
fn ridge(pixel: vec2i, along: vec2i) -> f32 {
    let centre = colour_at(pixel);
    let a = centre - colour_at(pixel - along);
    let b = centre - colour_at(pixel + along);
    let height = max(min(a, b), -max(a, b));
    return max(max(height.r, height.g), max(height.b, 0.0));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !inside(pixel, frame.size) {
        return;
    }
    let geometry = geometry_at(pixel);
    // Detail thinner than a sample is missed in some frames, so its ridge is remembered for a while.
    var slack = max(ridge(pixel, vec2i(1, 0)), ridge(pixel, vec2i(0, 1)));
    let uv = (vec2f(pixel) + 0.5) / vec2f(frame.size) + geometry.motion.xy;
    let before = vec2i(floor(uv * vec2f(frame.previous_size)));
    if has(HAS_HISTORY) && inside(before, frame.previous_size) {
        // A ridge that moved another way has left, and its slack would only keep a trail.
        let old = textureLoad(previous_survey_in, before, 0);
        let apart = length((old.xy - geometry.motion.xy) * vec2f(frame.output_size));
        slack = max(slack, 0.88 * old.w * saturate(1.25 - apart));
    }
    textureStore(survey_out, pixel, vec4f(geometry.motion.xy, frame.forward * geometry.z, slack));
}
