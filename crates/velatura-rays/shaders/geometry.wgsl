// The renderer's depth and motion in our conventions.

@group(1) @binding(0) var depth_in: texture_2d<f32>;
@group(1) @binding(1) var motion_in: texture_2d<f32>;

// The distance that stands for the sky.
const SKY = 1e9;

struct Geometry {
    z: f32,
    is_sky: bool,
    // Previous minus current: UV with y down, and view z.
    motion: vec3f,
}

// The distance along the view, or SKY.
fn distance_at(pixel: vec2i, ndc: vec2f) -> f32 {
    let stored = textureLoad(depth_in, pixel, 0).xxxx;
    let depth = finite(stored).x;
    if has(LINEAR_DEPTH) {
        return select(abs(depth), SKY, depth == 0.0 || abs(depth) >= frame.far);
    }
    let is_far = select(depth >= frame.far, depth <= frame.far, has(REVERSED_DEPTH));
    if is_far || bitcast<u32>(depth) != bitcast<u32>(stored.x) {
        return SKY;
    }
    let point = vec4f(ndc, depth - frame.depth_origin, 1.0);
    return clamp(frame.forward * dot(frame.depth_to_z[0], point) / dot(frame.depth_to_z[1], point), -SKY, SKY);
}

fn geometry_at(pixel: vec2i) -> Geometry {
    let uv = (vec2f(pixel) + 0.5 + frame.jitter) / vec2f(frame.size);
    let ndc = to_ndc(uv);
    let distance = distance_at(pixel, ndc);
    let given = finite(textureLoad(motion_in, pixel, 0));
    var it = Geometry(frame.forward * distance, distance >= SKY, vec3f(0.0));
    // Jittered matrices move the picture against the samples.
    var moved = given.xy * frame.motion_scale + select(vec2f(0.0), frame.jitter_change, has(MOTION_HAS_JITTER));
    if has(HAS_CAMERA) {
        let point = frame.unproject * vec4f(ndc * dot(frame.z_to_w, vec2f(it.z, 1.0)), it.z, 1.0);
        let before = frame.to_previous_view * point;
        it.motion.z = before.z - it.z;
        if it.is_sky {
            // Many renderers leave the sky's motion at zero.
            let clip = frame.previous_projection * before;
            moved = select(vec2f(2.0), (clip.xy / clip.w - ndc) * vec2f(0.5, -0.5), clip.w > 0.0);
        }
    }
    if has(MOTION_HAS_DEPTH) {
        it.motion.z = given.z;
    }
    it.motion = vec3f(clamp(moved, vec2f(-2.0), vec2f(2.0)), select(it.motion.z, 0.0, it.is_sky));
    return it;
}
