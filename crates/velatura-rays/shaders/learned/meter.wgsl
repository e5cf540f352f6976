// One workgroup finds the frame's key, which is its usual brightness, and its usual distance in octaves. The features
// are relative to these, so the units of light and length do not matter. The stage supplies `metered`.

// How many pixels are looked at, across and down.
const METERED = 64;

var<workgroup> shares: array<vec4f, 256>;

@compute @workgroup_size(16, 16)
fn main(@builtin(local_invocation_index) own: u32) {
    // The roots of the luminances and their count, then the same of the distances.
    var sums = vec4f(0.0);
    for (var index = i32(own); index < METERED * METERED; index += 256) {
        let seen = metered((2 * vec2i(index % METERED, index / METERED) + 1) * frame.size / (2 * METERED));
        let counts = vec2f(vec2(seen.x > 0.0, seen.y < 1e9));
        sums += vec4f(sqrt(max(seen.x, 0.0)), 1.0, octaves(seen.y), 1.0) * counts.xxyy;
    }
    shares[own] = sums;
    for (var width = 128u; width > 0u; width /= 2u) {
        workgroupBarrier();
        if own < width {
            shares[own] += shares[own + width];
        }
    }
    if own == 0u {
        let means = shares[0].xz / max(shares[0].yw, vec2f(1.0));
        textureStore(meter_out, vec2i(0), vec4f(means.x * means.x + 1e-12, means.y, 0.0, 0.0));
    }
}
