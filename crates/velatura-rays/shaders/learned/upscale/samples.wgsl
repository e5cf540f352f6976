// The samples around an output pixel.

@group(1) @binding(0) var colour_in: texture_2d<f32>;

struct Samples {
    // The nearest one, and the way from it to the pixel's centre, in render pixels.
    middle: vec2i,
    offset: vec2f,
    // The range of the 3x3 around it, and an interpolation within that.
    lowest: vec4f,
    highest: vec4f,
    cubic: vec4f,
}

fn colour_at(sample: vec2i) -> vec4f {
    return bounded(textureLoad(colour_in, clamped(sample, frame.size), 0), BRIGHTEST);
}

fn ratio() -> vec2f {
    return vec2f(frame.output_size) / vec2f(frame.size);
}

fn samples_around(pixel: vec2i) -> Samples {
    let place = (vec2f(pixel) + 0.5) / ratio() - 0.5 - frame.jitter;
    let middle = floor(place + 0.5);
    var it = Samples(vec2i(middle), place - middle, vec4f(BRIGHTEST), vec4f(0.0), vec4f(0.0));
    for (var i = 0; i < 16; i++) {
        let sample = vec2i(floor(place)) + vec2i(i & 3, i >> 2u) - 1;
        let colour = colour_at(sample);
        let cubic = catmull_rom(abs(vec2f(sample) - place));
        it.cubic += colour * cubic.x * cubic.y;
        if all(abs(sample - it.middle) <= vec2i(1)) {
            it.lowest = min(it.lowest, colour);
            it.highest = max(it.highest, colour);
        }
    }
    it.cubic = clamp(it.cubic, it.lowest, it.highest);
    return it;
}
