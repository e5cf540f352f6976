// Reprojects history, and describes each pixel to the network.

@group(1) @binding(5) var motion_in: texture_2d<f32>;
@group(1) @binding(6) var meter_in: texture_2d<f32>;
@group(1) @binding(7) var history_in: texture_2d_array<f32>;
// The previous frame's denoised light, and its nearness.
@group(1) @binding(8) var latest_in: texture_2d<f32>;
// History, reprojected.
@group(1) @binding(9) var signals_out: Planes;
@group(1) @binding(10) var features_out: Planes;

// Light is divided by albedo, so this usual albedo brings it back to the key.
const USUAL_ALBEDO = 0.4;

struct Past {
    signals: Signals,
    latest: vec4f,
}

// All 0 where there is none. Whether it shows the same surface is for the network to say.
fn reproject(pixel: vec2i, motion: vec2f) -> Past {
    let uv = (vec2f(pixel) + 0.5) / vec2f(frame.size) + motion;
    if !has(HAS_HISTORY) || any(uv < vec2f(0.0)) || any(uv >= vec2f(1.0)) {
        return Past();
    }
    let place = (uv - frame.jitter_change) * vec2f(frame.previous_size) - 0.5;
    var sharp = Past();
    var soft = Past();
    for (var i = 0; i < 16; i++) {
        let at = vec2i(floor(place)) + vec2i(i & 3, i >> 2u) - 1;
        let texel = clamped(at, frame.previous_size);
        let tap = Past(signals_in(history_in, texel), textureLoad(latest_in, texel, 0));
        let distance = abs(vec2f(at) - place);
        let cubic = catmull_rom(distance);
        let tent = max(1.0 - distance, vec2f(0.0));
        sharp = Past(plus(sharp.signals, tap.signals, cubic.x * cubic.y), sharp.latest + tap.latest * cubic.x * cubic.y);
        soft = Past(plus(soft.signals, tap.signals, tent.x * tent.y), soft.latest + tap.latest * tent.x * tent.y);
    }
    // The cubic's negative lobes must not bring an albedo, which is divided by, near 0.
    if any(sharp.signals.albedo.rgb < 0.5 * soft.signals.albedo.rgb) {
        return soft;
    }
    sharp.signals.reflected.a = soft.signals.reflected.a;
    sharp.latest.a = soft.latest.a;
    return sharp;
}

fn ridge_at(pixel: vec2i) -> f32 {
    let across = octaves(distance_at(pixel - vec2i(1, 0))) + octaves(distance_at(pixel + vec2i(1, 0)));
    let down = octaves(distance_at(pixel - vec2i(0, 1))) + octaves(distance_at(pixel + vec2i(0, 1)));
    return across + down - 4.0 * octaves(distance_at(pixel));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !inside(pixel, frame.size) {
        return;
    }
    let meter = textureLoad(meter_in, vec2i(0), 0);
    let key = meter.x;
    let motion = textureLoad(motion_in, pixel, 0);
    let surface = textureLoad(surface_in, pixel, 0);
    let now = signals_at(pixel);
    let past = reproject(pixel, motion.xy);
    store_signals(pixel, past.signals);

    // The light: in this frame, in a running mean, and as it was last denoised.
    let has_history = past.signals.reflected.a > 0.0;
    let blend = 1.0 / (1.0 + past.signals.reflected.a);
    let mean = blended(past.signals, now, blend);
    let light = USUAL_ALBEDO * light_of(now) / key;
    let mean_light = USUAL_ALBEDO * light_of(mean) / key;
    let old_light = select(mean_light, USUAL_ALBEDO * max(past.latest.rgb, vec3f(0.0)) / key, has_history);
    let stray = squash(20.0 * (past.latest.a * abs(surface.w + motion.z) - 1.0));
    describe(pixel, 0, vec4f(tones(light), f32(is_jittered())));
    describe(pixel, 1, vec4f(tones(mean_light), 2.0 * sqrt(blend) - 1.0));
    describe(pixel, 2, vec4f(tones(old_light), select(0.0, stray, has_history)));

    // The surface.
    let is_surface = f32(surface.z != NO_SURFACE);
    let albedo = sqrt(now.albedo.rgb);
    let old_albedo = select(albedo, sqrt(max(past.signals.albedo.rgb, vec3f(0.0))), has_history);
    let albedos = albedos_at(pixel);
    let gloss = luminance(albedos.specular) / (luminance(albedos.diffuse + albedos.specular) + 1e-6);
    describe(pixel, 3, vec4f(3.0 * albedo - 1.5, 3.0 * length(albedo - old_albedo)));
    describe(pixel, 4, vec4f(from_octahedral(surface.xy), gloss) * is_surface);

    // The residual, the noise, the geometry, and the change of light.
    let residual = tone(luminance(now.residual.rgb) / key);
    let old_residual = select(residual, tone(luminance(past.signals.residual.rgb) / key), has_history);
    let noise = tone(mean.albedo.a / key) - tone(luminance(mean.reflected.rgb) / key);
    let depth = clamp(octaves(abs(surface.w)) - meter.y, -3.0, 3.0);
    let speed = squash(length(motion.xy * vec2f(frame.size)));
    let surprise = 2.0 * squash(0.5 * luminance(light - old_light) / (luminance(old_light) + 0.1));
    describe(pixel, 5, vec4f(surface.z * is_surface, residual, 2.0 * (old_residual - residual), 4.0 * noise));
    describe(pixel, 6, vec4f(depth, squash(20.0 * ridge_at(pixel)), speed, surprise));
}
