// What the upscaler's meter looks at. It has no use for a usual distance.

@group(1) @binding(1) var meter_out: texture_storage_2d<rgba32float, write>;

fn metered(pixel: vec2i) -> vec2f {
    return vec2f(luminance(colour_at(pixel).rgb), 1.0);
}
