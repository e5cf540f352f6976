// A prepared frame as signals.

@group(1) @binding(0) var diffuse_in: texture_2d<f32>;
@group(1) @binding(1) var specular_in: texture_2d<f32>;
@group(1) @binding(2) var albedos_in: texture_2d<u32>;
@group(1) @binding(3) var residual_in: texture_2d<f32>;
@group(1) @binding(4) var surface_in: texture_2d<f32>;

fn albedos_at(pixel: vec2i) -> Albedos {
    return unpack_albedos(textureLoad(albedos_in, pixel, 0));
}

// How much of the light a lobe holds. The rest of one that is darker than the floor is in the residual.
fn held(albedo: vec3f) -> vec3f {
    return min(albedo / frame.albedo_floor, vec3f(1.0));
}

fn signals_at(pixel: vec2i) -> Signals {
    let it = albedos_at(pixel);
    let diffuse = textureLoad(diffuse_in, pixel, 0).rgb * it.diffuse;
    let specular = textureLoad(specular_in, pixel, 0).rgb * it.specular;
    let albedo = it.diffuse * held(it.diffuse) + it.specular * held(it.specular);
    return Signals(vec4f(diffuse + specular, 0.0), vec4f(albedo, 0.0), textureLoad(residual_in, pixel, 0));
}

fn distance_at(pixel: vec2i) -> f32 {
    return abs(textureLoad(surface_in, clamped(pixel, frame.size), 0).w);
}
