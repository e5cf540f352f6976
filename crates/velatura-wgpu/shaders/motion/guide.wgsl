// The picture in which motion is sought: luma and two of chroma, a byte each.

@group(0) @binding(0) var<storage, read_write> guides: array<u32>;
@group(0) @binding(1) var color: texture_2d<f32>;

fn write_guide(at: vec2u, rgb: vec3f) {
    let size = textureDimensions(color);
    if any(at >= size) { return; }
    let luma = dot(rgb, vec3f(0.2126, 0.7152, 0.0722));
    let codes = vec3u(vec3f(luma, 0.5 + (rgb.b - luma) / 1.8556, 0.5 + (rgb.r - luma) / 1.5748) * 255.0 + 0.5);
    guides[at.y * size.x + at.x] = pack4xU8Clamp(vec4u(codes, 0u));
}

fn read_color(at: vec2u) -> vec3f {
    return saturate(textureLoad(color, min(at, textureDimensions(color) - 1u), 0).rgb);
}

@compute @workgroup_size(16, 8)
fn from_encoded(@builtin(global_invocation_id) at: vec3u) {
    write_guide(at.xy, read_color(at.xy));
}

@compute @workgroup_size(16, 8)
fn from_linear(@builtin(global_invocation_id) at: vec3u) {
    let light = read_color(at.xy);
    write_guide(at.xy, select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, 12.92 * light, light <= vec3f(0.0031308)));
}
