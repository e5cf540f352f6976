// Copies between an engine's textures and the packed rows that another interface reads and writes.

@group(0) @binding(0) var<storage, read_write> rows: array<u32>;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(1) var result: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(32, 4)
fn gather_halves(@builtin(global_invocation_id) at: vec3u) {
    let size = textureDimensions(source);
    if any(at.xy >= size) { return; }
    let x = textureLoad(source, at.xy, 0);
    let first = 2u * (at.y * size.x + at.x);
    rows[first] = pack2x16float(x.xy);
    rows[first + 1u] = pack2x16float(x.zw);
}

// As many channels as there is room for.
@compute @workgroup_size(32, 4)
fn gather_floats(@builtin(global_invocation_id) at: vec3u) {
    let size = textureDimensions(source);
    if any(at.xy >= size) { return; }
    let x = bitcast<vec4u>(textureLoad(source, at.xy, 0));
    let channels = arrayLength(&rows) / (size.x * size.y);
    for (var i = 0u; i < channels; i++) { rows[channels * (at.y * size.x + at.x) + i] = x[i]; }
}

fn scatter(at: vec2u, is_srgb: bool) {
    let size = textureDimensions(result);
    if any(at >= size) { return; }
    let first = 2u * (at.y * size.x + at.x);
    let x = vec4f(unpack2x16float(rows[first]), unpack2x16float(rows[first + 1u]));
    let c = saturate(x.rgb);
    let light = select(pow((c + 0.055) / 1.055, vec3f(2.4)), c / 12.92, c <= vec3f(0.04045));
    textureStore(result, at, select(x, vec4f(light, x.a), is_srgb));
}

@compute @workgroup_size(32, 4)
fn scatter_linear(@builtin(global_invocation_id) at: vec3u) { scatter(at.xy, false); }

@compute @workgroup_size(32, 4)
fn scatter_srgb(@builtin(global_invocation_id) at: vec3u) { scatter(at.xy, true); }
