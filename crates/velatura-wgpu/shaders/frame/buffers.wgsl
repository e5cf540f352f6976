// The user's images as packed rows in buffers. A pixel need not fill whole words, so the output starts as zeros.

@group(1) @binding(1) var<storage> images: array<u32>;
@group(1) @binding(2) var<storage, read_write> outputs: array<atomic<u32>>;

fn channels_of(format: u32) -> u32 { return format & 7u; }
fn scalar_of(format: u32) -> u32 { return (format >> 3u) & 3u; }
fn sample_bytes(format: u32) -> u32 { return Bits(1u, 2u, 2u, 4u)[scalar_of(format)]; }
fn in_order(x: vec4f, format: u32) -> vec4f { return select(x, x.zyxw, (format & 32u) != 0u); }

// The byte at which each channel of a pixel starts. The last channel stands in for missing ones.
fn sample_starts(format: u32, first_word: u32, pixel: u32) -> Bits {
    let channel = min(Bits(0u, 1u, 2u, 3u), Bits(channels_of(format) - 1u));
    return 4u * first_word + (pixel * channels_of(format) + channel) * sample_bytes(format);
}

fn samples(image: u32, at: vec2u) -> Bits {
    let about = job.images[image];
    let start = sample_starts(about.z, about.w, at.y * about.x + at.x);
    let words = Bits(images[start.x / 4u], images[start.y / 4u], images[start.z / 4u], images[start.w / 4u]);
    return (words >> (8u * (start & Bits(3u)))) & Bits(0xffffffffu >> (32u - 8u * sample_bytes(about.z)));
}

fn read_pixel(image: u32, at: vec2u) -> vec4f {
    let format = job.images[image].z;
    let stored = samples(image, at);
    var x = float(stored);
    if scalar_of(format) < 2u { x = div(vec4f(stored), vec4f(select(65535.0, 255.0, scalar_of(format) == 0u))); }
    if scalar_of(format) == 2u { x = half_values(stored); }
    let channels = channels_of(format);
    return in_order(vec4f(x.xy, select(x.z, 0.0, channels == 2u), select(1.0, x.w, channels == 4u)), format);
}

fn write_samples(stored: Bits, at: vec2u, output: u32) {
    let start = sample_starts(job.output_format, output * job.output_words, at.y * job.size.x + at.x);
    for (var channel = 0u; channel < channels_of(job.output_format); channel++) {
        atomicOr(&outputs[start[channel] / 4u], stored[channel] << (8u * (start[channel] & 3u)));
    }
}

fn write_pixel(pixel: vec4f, at: vec2u, output: u32) {
    let x = in_order(pixel, job.output_format);
    let scalar = scalar_of(job.output_format);
    var stored = bits(x);
    if scalar < 2u { stored = Bits(r(sat(x) * select(65535.0, 255.0, scalar == 0u)) + 0.5); }
    if scalar == 2u { stored = half_bits(storable_half(x)); }
    write_samples(stored, at, output);
}

// Hands a pixel on unchanged: bit for bit, if the formats are the same.
fn copy_pixel(image: u32, at: vec2u, output: u32) {
    if job.images[image].z == job.output_format { write_samples(samples(image, at), at, output); } else { write_pixel(read_pixel(image, at), at, output); }
}

// Only a pass has a place for the weight.
fn show_weight(head: vec4f, trust: f32, at: vec2u) {}
