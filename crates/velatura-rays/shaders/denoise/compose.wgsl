// Multiplies the lobes back by their albedos, and adds the residual.

@group(1) @binding(0) var diffuse_in: texture_2d<f32>;
@group(1) @binding(1) var specular_in: texture_2d<f32>;
@group(1) @binding(2) var noisy_diffuse_in: texture_2d<f32>;
@group(1) @binding(3) var noisy_specular_in: texture_2d<f32>;
@group(1) @binding(4) var residual_in: texture_2d<f32>;
@group(1) @binding(5) var albedos_in: texture_2d<u32>;
@group(1) @binding(6) var colour_out: Output;

fn lobe_at(pixel: vec2i, denoised: texture_2d<f32>, noisy: texture_2d<f32>) -> vec3f {
    let lobe = bounded(textureLoad(denoised, pixel, 0), BRIGHTEST).rgb;
    if frame.halo_limit == 0.0 {
        return lobe;
    }
    var brightest = 0.0;
    for (var i = 0; i < 9; i++) {
        let other = textureLoad(noisy, clamped(pixel + vec2i(i % 3, i / 3) - 1, frame.size), 0);
        brightest = max(brightest, luminance(other.rgb));
    }
    return lobe * min(1.0, frame.halo_limit * brightest / max(luminance(lobe), 1e-20));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !inside(pixel, frame.size) {
        return;
    }
    let albedos = unpack_albedos(textureLoad(albedos_in, pixel, 0));
    let diffuse = lobe_at(pixel, diffuse_in, noisy_diffuse_in) * albedos.diffuse;
    let specular = lobe_at(pixel, specular_in, noisy_specular_in) * albedos.specular;
    let colour = textureLoad(residual_in, pixel, 0) + vec4f(diffuse + specular, 0.0);
    textureStore(colour_out, pixel, to_output(clamp(colour, vec4f(0.0), vec4f(BRIGHTEST))));
}
