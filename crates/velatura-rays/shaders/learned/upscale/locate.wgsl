// At render size: each sample's motion and distance.

@group(1) @binding(2) var located_out: texture_storage_2d<rgba32float, write>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if inside(pixel, frame.size) {
        let geometry = geometry_at(pixel);
        let motion = geometry.motion.xy * vec2f(frame.output_size);
        textureStore(located_out, pixel, vec4f(motion, frame.forward * geometry.z, 0.0));
    }
}
