// Both of the example's own passes draw one triangle over the whole target.

@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// A lit ball against a sky, in linear light.
@fragment
fn scene(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let at = (pixel.xy - 128.0) / 90.0;
    if dot(at, at) > 1.0 { return vec4f(mix(vec3f(0.1, 0.3, 0.9), vec3f(0.8, 0.7, 0.6), pixel.y / 256.0), 1.0); }
    let light = max(dot(vec3f(at, sqrt(1.0 - dot(at, at))), vec3f(-0.48, -0.6, 0.64)), 0.0);
    return vec4f(vec3f(0.7, 0.25, 0.1) * (light + 0.05) + 3.0 * pow(light, 80.0), 1.0);
}

@group(0) @binding(0) var rendered: texture_2d<f32>;

// A warm grade and a tone curve.
@fragment
fn grade(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let warm = textureLoad(rendered, vec2u(pixel.xy), 0).rgb * vec3f(1.5, 1.4, 1.2);
    return vec4f(warm / (1.0 + warm), 1.0);
}
