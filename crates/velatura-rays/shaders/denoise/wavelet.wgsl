// One level of the variance-guided spatial filter: 5x5 taps that lie STEP pixels apart. The host defines STEP.

@group(1) @binding(0) var cells_in: texture_2d<u32>;

fn cell_at(pixel: vec2i) -> Cell {
    let bits = textureLoad(cells_in, clamped(pixel, frame.size), 0);
    return unpack_cell(select(vec4u(0), bits, inside(pixel, frame.size)));
}

fn smoothed(pixel: vec2i) -> Cell {
    var centre = cell_at(pixel);
    if centre.nearness == 0.0 {
        return centre;
    }
    let before = vec2f(cell_at(pixel - vec2i(1, 0)).nearness, cell_at(pixel - vec2i(0, 1)).nearness);
    let after = vec2f(cell_at(pixel + vec2i(1, 0)).nearness, cell_at(pixel + vec2i(0, 1)).nearness);
    let slope = slope_of(before, centre.nearness, after);
    var sum = vec4f(0.0);
    var weights = 0.0;
    for (var y = -2; y <= 2; y++) {
        for (var x = -2; x <= 2; x++) {
            let offset = vec2i(x, y) * STEP;
            let other = cell_at(pixel + offset);
            // Both errors count, so that a bright outlier gives its neighbours as much light as it loses.
            let variance = centre.extra * centre.extra + other.extra * other.extra;
            let difference = other.light - centre.light;
            let surprise = luminance(difference * difference) / (3.0 * variance + 1e-14);
            let apart = unlikeness(centre, slope, other, vec2f(offset)) + 0.45 * f32(x * x + y * y);
            let weight = exp2(-apart - pow(surprise + 1e-12, 0.7));
            sum += vec4f(other.light, other.extra * other.extra * weight) * weight;
            weights += weight;
        }
    }
    centre.light = sum.rgb / weights;
    centre.extra = sqrt(sum.a) / weights;
    return centre;
}

@group(1) @binding(1) var cells_out: texture_storage_2d<rgba32uint, write>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if inside(vec2i(id.xy), frame.size) {
        textureStore(cells_out, id.xy, pack_cell(smoothed(vec2i(id.xy))));
    }
}

@group(1) @binding(1) var albedos_in: texture_2d<u32>;
@group(1) @binding(2) var diffuse_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(3) var specular_out: texture_storage_2d<rgba16float, write>;

// The last level gives the light back as two lobes.
@compute @workgroup_size(16, 16)
fn last(@builtin(global_invocation_id) id: vec3u) {
    if inside(vec2i(id.xy), frame.size) {
        let light = smoothed(vec2i(id.xy)).light;
        let gains = lobe_gains(unpack_albedos(textureLoad(albedos_in, id.xy, 0)));
        textureStore(diffuse_out, id.xy, to_half(vec4f(light * gains.diffuse, 1.0)));
        textureStore(specular_out, id.xy, to_half(vec4f(light * gains.specular, 1.0)));
    }
}
