// Prepare, second half: the colour as two demodulated lobes and a residual.

@group(1) @binding(0) var colour_in: texture_2d<f32>;
@group(1) @binding(1) var diffuse_albedo_in: texture_2d<f32>;
@group(1) @binding(2) var specular_albedo_in: texture_2d<f32>;
@group(1) @binding(3) var emission_in: texture_2d<f32>;
@group(1) @binding(4) var surface_in: texture_2d<f32>;
@group(1) @binding(5) var diffuse_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(6) var specular_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(7) var residual_out: texture_storage_2d<rgba32float, write>;
@group(1) @binding(8) var albedos_out: texture_storage_2d<rgba32uint, write>;

// An albedo below the least normal half would not survive storage.
fn stored_albedo(albedo: vec4f) -> vec4f {
    return select(to_half(albedo), vec4f(0.0), albedo < vec4f(6.2e-5));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !inside(pixel, frame.size) {
        return;
    }
    let colour = bounded(textureLoad(colour_in, pixel, 0), BRIGHTEST);
    var reflected = colour;
    if has(HAS_EMISSION) {
        reflected = max(colour - bounded(textureLoad(emission_in, pixel, 0), BRIGHTEST), vec4f(0.0));
    }
    let mask = select(vec4f(1.0, 1.0, 1.0, 0.0), vec4f(0.0), textureLoad(surface_in, pixel, 0).z == NO_SURFACE);
    let s = stored_albedo(mask * bounded(textureLoad(specular_albedo_in, pixel, 0), 1.0));
    let d = stored_albedo(min(mask * bounded(textureLoad(diffuse_albedo_in, pixel, 0), 1.0), 1.0 - s));
    let share = s / max(d + s, vec4f(1e-4));
    let split = select(reflected, vec4f(0.0), all(d + s == vec4f(0.0)));
    let diffuse = to_half(split * (1.0 - share) / max(d, vec4f(frame.albedo_floor)));
    let specular = to_half(split * share / max(s, vec4f(frame.albedo_floor)));
    textureStore(diffuse_out, pixel, vec4f(diffuse.rgb, 1.0));
    textureStore(specular_out, pixel, vec4f(specular.rgb, 1.0));
    textureStore(residual_out, pixel, colour - diffuse * d - specular * s);
    textureStore(albedos_out, pixel, vec4u(pack_halves(d), pack_halves(s)));
}
