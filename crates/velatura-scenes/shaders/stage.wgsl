// What a scene in three dimensions gives its edited shader, and the sky and floor behind its meshes.

struct Stage {
    clip: mat4x4f,
    clip_before: mat4x4f,
    sun_clip: mat4x4f,
    rays: mat4x4f,
    eye: vec3f,
    time: f32,
    sun: vec3f,
    shadow_radius: f32,
    size: vec2f,
    handedness: f32,
}

struct Finish { color: vec3f, metallic: f32, roughness: f32 }

struct Surface {
    finish: Finish,
    position: vec3f,
    normal: vec3f,
    emission: vec3f,
    // The shares of the sky's light and of the sun's that arrive.
    openness: f32,
    sunlight: f32,
    // What the floor mirrors, multiplied by the share of the sky that it hides, and that share.
    reflection: vec4f,
}

@group(0) @binding(0) var<uniform> stage: Stage;
@group(0) @binding(1) var shadow_map: texture_depth_2d;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;
@group(0) @binding(3) var reflection_map: texture_2d<f32>;
@group(0) @binding(4) var reflection_sampler: sampler;

// Point `index` of `count` that fill the unit disc evenly.
fn disc_point(index: f32, count: f32) -> vec2f {
    return sqrt((index + 0.5) / count) * vec2f(cos(index * 2.39996), sin(index * 2.39996));
}

fn sunlight_at(position: vec3f, normal: vec3f) -> f32 {
    let radius = 2.5 / f32(textureDimensions(shadow_map).x);
    // Looking from just above the surface keeps it from shadowing itself.
    let seen = (stage.sun_clip * vec4f(position + normal * radius * stage.shadow_radius * 2.6, 1.0)).xyz;
    if any(abs(seen.xy) > vec2f(1.0)) { return 1.0; }
    var sum = 0.0;
    for (var tap = 0.0; tap < 12.0; tap += 1.0) {
        let uv = seen.xy * vec2f(0.5, -0.5) + 0.5 + radius * disc_point(tap, 12.0);
        sum += textureSampleCompareLevel(shadow_map, shadow_sampler, uv, saturate(seen.z));
    }
    return sum / 12.0;
}

// Halves hold the result, and an edit may give anything.
fn stored_color(color: vec3f) -> vec3f {
    return select(vec3f(0.0), min(color, vec3f(1000.0)), color > vec3f(0.0));
}

// In pixels, from a point's clip coordinates in this frame to those in the previous one.
fn pixels_moved(now: vec4f, before: vec4f) -> vec2f {
    // What was behind the camera was outside the frame.
    if !(before.w > 0.0) { return 2.0 * stage.size; }
    // A driver may fuse one quotient into the difference, which would leave a trace of motion where there is none.
    if all(before == now) { return vec2f(); }
    let moved = (before.xy / before.w - now.xy / now.w) * vec2f(0.5, -0.5) * stage.size;
    return clamp(moved, vec2f(-60000.0), vec2f(60000.0));
}

// `point` is on the floor, or has a w of 0 and is a direction in the sky.
struct Backdrop { ray: vec3f, point: vec4f }

fn backdrop_at(pixel: vec2f) -> Backdrop {
    let ray = normalize((stage.rays * vec4f((pixel / stage.size - 0.5) * vec2f(2.0, -2.0), 1.0, 0.0)).xyz);
    if ray.y > -1e-4 || stage.eye.y <= 0.0 { return Backdrop(ray, vec4f(ray, 0.0)); }
    return Backdrop(ray, vec4f((stage.eye - ray * stage.eye.y / ray.y) * vec3f(1.0, 0.0, 1.0), 1.0));
}

@fragment
fn backdrop_color(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let seen = backdrop_at(pixel.xy);
    let position = seen.point.xyz;
    let across = backdrop_at(pixel.xy + vec2f(1.0, 0.0)).point.xz - position.xz;
    let down = backdrop_at(pixel.xy + vec2f(0.0, 1.0)).point.xz - position.xz;
    let above = select(seen.ray, normalize(seen.ray * vec3f(1.0, 1e-4, 1.0)), seen.point.w > 0.0);
    var color: vec3f = sky(above, 0.0);
    if seen.point.w > 0.0 {
        let finish: Finish = ground(position.xz, abs(across) + abs(down) + 1e-5);
        let blur = finish.roughness * vec2f(0.012 * stage.size.y / stage.size.x, 0.03);
        var reflection = vec4f(0.0);
        for (var tap = 0.0; tap < 8.0; tap += 1.0) {
            let uv = pixel.xy / stage.size + blur * disc_point(tap, 8.0);
            reflection += textureSampleLevel(reflection_map, reflection_sampler, uv, 0.0) / 8.0;
        }
        let up = vec3f(0.0, 1.0, 0.0);
        let lit: vec3f = shade(Surface(finish, position, up, vec3f(0.0), 1.0, sunlight_at(position, up), reflection));
        // Haze joins the floor to the horizon.
        color = mix(color, lit, exp(-0.045 * max(length(position) - 5.0, 0.0)));
    }
    return vec4f(stored_color(color), 1.0);
}

struct BackdropMotion { @location(0) motion: vec2f, @builtin(frag_depth) depth: f32 }

@fragment
fn backdrop_motion(@builtin(position) pixel: vec4f) -> BackdropMotion {
    // With a w of 0, only the camera's rotation moves the sky, and its depth is 0.
    let point = backdrop_at(pixel.xy).point;
    let now = stage.clip * point;
    return BackdropMotion(pixels_moved(now, stage.clip_before * point), saturate(now.z / now.w));
}
