// Blends the frame's light into two reprojected means: a long one, and a short one that shows when the long one lags.

@group(1) @binding(0) var diffuse_in: texture_2d<f32>;
@group(1) @binding(1) var specular_in: texture_2d<f32>;
@group(1) @binding(2) var albedos_in: texture_2d<u32>;
@group(1) @binding(3) var surface_in: texture_2d<f32>;
@group(1) @binding(4) var motion_in: texture_2d<f32>;
@group(1) @binding(5) var history_in: texture_2d<u32>;
@group(1) @binding(6) var recent_in: texture_2d<f32>;
@group(1) @binding(7) var cells_out: texture_storage_2d<rgba32uint, write>;
@group(1) @binding(8) var recent_out: texture_storage_2d<rgba16float, write>;

// The most frames in the long mean and in the short one, and in a mean that was borrowed from a neighbour.
const LONG = 64.0;
const SHORT = 3.0;
const BORROWED = 4.0;
// The least cosine between the normals of one surface in two frames.
const SAME_FACING = 0.6;

struct Past {
    // The long mean, and its count of frames.
    long: vec4f,
    // The short mean, and the standard deviation of one frame's luminance.
    recent: vec4f,
    weight: f32,
}

fn add(sum: Past, tap: Past, weight: f32) -> Past {
    return Past(sum.long + tap.long * weight, sum.recent + tap.recent * weight, sum.weight + weight);
}

fn mean(sum: Past) -> Past {
    return Past(sum.long / sum.weight, sum.recent / sum.weight, 1.0);
}

fn nearness_at(pixel: vec2i) -> f32 {
    return nearness_of(textureLoad(surface_in, clamped(pixel, frame.size), 0).w);
}

fn normal_at(pixel: vec2i) -> vec3f {
    return from_octahedral(textureLoad(surface_in, clamped(pixel, frame.size), 0).xy);
}

// The gentler change of the normal from one pixel to the next, and none at a crease.
fn bend(pixel: vec2i, normal: vec3f, along: vec2i) -> vec3f {
    let a = normal - normal_at(pixel - along);
    let b = normal_at(pixel + along) - normal;
    return max(min(a, b), vec3f(0.0)) + min(max(a, b), vec3f(0.0));
}

// How a reflection has slid over its surface as the view turned.
struct Slide {
    // To the point of a curved surface that mirrored the same direction before, in pixels.
    shift: vec2f,
    // The radians of the turn that the shift does not make up for.
    rest: f32,
}

fn slide_of(pixel: vec2i, normal: vec3f, motion: vec2f, share: f32) -> Slide {
    if !has(HAS_CAMERA) {
        // Take half of the motion for a turn, in a view of one radian.
        return Slide(vec2f(0.0), 0.5 * length(motion));
    }
    let uv = (vec2f(pixel) + 0.5) / vec2f(frame.size);
    let ray = normalize((frame.to_ray[0] * vec4f(to_ndc(uv), 1.0, 0.0)).xyz);
    let turn = ray - normalize((frame.to_ray[1] * vec4f(to_ndc(uv + motion), 1.0, 0.0)).xyz);
    let tilt = (turn - normal * dot(turn, normal)) / (2.0 * max(abs(dot(ray, normal)), 0.3));
    let bends = mat2x3f(bend(pixel, normal, vec2i(1, 0)), bend(pixel, normal, vec2i(0, 1)));
    // Least squares, damped so that a flat surface, whose reflections lie at unknown depths, gets no shift.
    let damping = 1.0 / f32(frame.size.y * frame.size.y);
    let m = transpose(bends) * bends + mat2x2f(damping, 0.0, 0.0, damping);
    let solved = mat2x2f(m[1].y, -m[0].y, -m[1].x, m[0].x) * (tilt * bends) / max(determinant(m), 1e-20);
    let shift = solved * share;
    let explained = length(bends * shift) / max(length(tilt), 1e-9);
    return Slide(shift, length(turn) * max(1.0 - explained, 0.1));
}

// The history of this surface, where the previous frame sampled it.
fn reproject(pixel: vec2i, cell: Cell, z: f32, motion: vec3f, shift: vec2f) -> Past {
    let uv = (vec2f(pixel) + 0.5) / vec2f(frame.size) + motion.xy;
    if !has(HAS_HISTORY) || any(abs(uv - 0.5) > vec2f(0.5)) {
        return Past();
    }
    let place = (uv + shift / vec2f(frame.size) - frame.jitter_change) * vec2f(frame.previous_size) - 0.5;
    let before = vec2f(nearness_at(pixel - vec2i(1, 0)), nearness_at(pixel - vec2i(0, 1)));
    let after = vec2f(nearness_at(pixel + vec2i(1, 0)), nearness_at(pixel + vec2i(0, 1)));
    let slope = length(slope_of(before, cell.nearness, after));
    let expected = nearness_of(z + motion.z);
    let tolerance = expected * select(0.08, 0.03, has(HAS_CAMERA | MOTION_HAS_DEPTH)) + slope * length(shift);

    var cubic = Past();
    var linear = Past();
    var lowest = vec3f(BRIGHTEST);
    var highest = vec3f(0.0);
    for (var i = 0; i < 16; i++) {
        let at = vec2i(floor(place)) + vec2i(i & 3, i >> 2u) - 1;
        let texel = clamped(at, frame.previous_size);
        let old = unpack_cell(textureLoad(history_in, texel, 0));
        let distance = abs(vec2f(at) - place);
        let is_level = abs(old.nearness - expected) <= tolerance + slope * (length(distance) + 1.0);
        if old.nearness > 0.0 && is_level && dot(old.normal, cell.normal) > SAME_FACING {
            let tap = Past(vec4f(old.light, old.extra), textureLoad(recent_in, texel, 0), 1.0);
            let sharp = catmull_rom(distance);
            let tent = max(1.0 - distance, vec2f(0.0));
            cubic = add(cubic, tap, sharp.x * sharp.y);
            // The outer taps count only where the inner ones fail, as they do on thin things.
            linear = add(linear, tap, tent.x * tent.y + 1e-3 * exp2(-2.0 * dot(distance, distance)));
            lowest = min(lowest, old.light);
            highest = max(highest, old.light);
        }
    }
    if linear.weight == 0.0 {
        return Past();
    }
    var past = mean(linear);
    past.long.a = min(past.long.a, select(BORROWED, LONG, linear.weight > 0.02));
    // The cubic keeps history sharp. The linear mean stands in for its taps that show another surface.
    let sharp = add(cubic, past, 1.0 - cubic.weight);
    past.long = vec4f(clamp(sharp.long.rgb, lowest, highest), past.long.a);
    past.recent = vec4f(sharp.recent.rgb, past.recent.a);
    return past;
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !inside(pixel, frame.size) {
        return;
    }
    let albedos = unpack_albedos(textureLoad(albedos_in, pixel, 0));
    let total = luminance(albedos.diffuse + albedos.specular);
    if total == 0.0 {
        textureStore(cells_out, pixel, vec4u(0));
        textureStore(recent_out, pixel, vec4f(0.0));
        return;
    }
    let gains = lobe_gains(albedos);
    let lobes = textureLoad(diffuse_in, pixel, 0).rgb + textureLoad(specular_in, pixel, 0).rgb;
    let light = lobes / max(gains.diffuse + gains.specular, vec3f(1.0));
    let surface = textureLoad(surface_in, pixel, 0);
    let motion = textureLoad(motion_in, pixel, 0);
    let share = luminance(albedos.specular) / total;
    var cell = Cell(light, 1.0, nearness_of(surface.w), from_octahedral(surface.xy), share * (1.0 - surface.z));
    let slide = slide_of(pixel, cell.normal, motion.xy, share);
    let past = reproject(pixel, cell, surface.w, motion.xyz, slide.shift);

    // A reflection is stale once it has slid by part of its own blur. Even a small share makes bright highlights.
    let staling = 6.0 * slide.rest * sqrt(sqrt(share)) / (surface.z * surface.z + 0.01);
    cell.extra = min(past.long.a + 1.0, 1.0 + 1.0 / (1.0 / (LONG - 1.0) + staling));
    let blend = 1.0 / cell.extra;
    cell.light = mix(past.long.rgb, light, blend);
    let surprise = luminance(light - past.long.rgb);
    let variance = (1.0 - blend) * (past.recent.a * past.recent.a + blend * surprise * surprise);
    let recent = mix(past.recent.rgb, light, max(blend, 1.0 / SHORT));
    textureStore(cells_out, pixel, pack_cell(cell));
    textureStore(recent_out, pixel, to_half(vec4f(recent, sqrt(variance))));
}
