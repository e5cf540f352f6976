// What every scene's shader can use.

// Smooth noise from 0 to 1, with features one unit apart. It hashes integers, so every device draws the same.
fn value_noise(p: vec2f) -> f32 {
    let cell = bitcast<vec2u>(vec2i(floor(p)));
    var h = ((cell.x + vec4u(0, 1, 0, 1)) * 0x9e3779b1u) ^ ((cell.y + vec4u(0, 0, 1, 1)) * 0x85ebca77u);
    h = (h ^ (h >> vec4u(15))) * 0x2c1b3c6du;
    h = (h ^ (h >> vec4u(13))) * 0x297a2d39u;
    let corners = vec4f(h >> vec4u(8)) / 16777216.0;
    let t = smoothstep(vec2f(0.0), vec2f(1.0), fract(p));
    let rows = mix(corners.xz, corners.yw, t.x);
    return mix(rows.x, rows.y, t.y);
}

// Four octaves of it.
fn fractal_noise(p: vec2f) -> f32 {
    let turn = mat2x2f(1.6, 1.2, -1.2, 1.6);
    let q = turn * p + 17.0;
    let r = turn * q + 17.0;
    return (8.0 * value_noise(p) + 4.0 * value_noise(q) + 2.0 * value_noise(r) + value_noise(turn * r)) / 15.0;
}

// One triangle over the whole target.
@vertex
fn cover_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index & 2u) * 2.0 - 1.0, 0.0, 1.0);
}
