// What the denoiser's meter looks at.

@group(1) @binding(5) var meter_out: texture_storage_2d<rgba32float, write>;

fn metered(pixel: vec2i) -> vec2f {
    return vec2f(luminance(signals_at(pixel).reflected.rgb), distance_at(pixel));
}
