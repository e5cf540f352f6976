// Prepare, first half: depth, motion, normals and roughness.

@group(1) @binding(2) var normal_in: texture_2d<f32>;
@group(1) @binding(3) var roughness_in: texture_2d<f32>;
@group(1) @binding(4) var surface_out: texture_storage_2d<rgba32float, write>;
@group(1) @binding(5) var motion_out: texture_storage_2d<rgba32float, write>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !inside(pixel, frame.size) {
        return;
    }
    let geometry = geometry_at(pixel);
    let stored = finite(textureLoad(normal_in, pixel, 0));
    let unsigned = has(UNSIGNED_NORMALS) && any(stored.xyz != vec3f(0.0));
    let normal = select(stored.xyz, stored.xyz * 2.0 - 1.0, unsigned);
    var surface = vec4f(0.5, 0.5, NO_SURFACE, geometry.z);
    if !geometry.is_sky && dot(abs(normal), vec3f(1.0)) > 0.02 {
        let roughness = select(stored.wwww, textureLoad(roughness_in, pixel, 0), has(HAS_ROUGHNESS));
        surface = vec4f(to_octahedral(normal), bounded(roughness, 1.0).x, geometry.z);
    }
    textureStore(surface_out, pixel, surface);
    textureStore(motion_out, pixel, vec4f(geometry.motion, 0.0));
}
