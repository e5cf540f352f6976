// The source enlarged to the size of the output, by Catmull-Rom over 4x4 taps. Here the fourth lane is alpha.

// The four taps along each axis, in lanes x and y.
struct Taps { first: vec2i, fraction: vec4f, across: vec4f, down: vec4f }

fn taps_of(at: vec2u) -> Taps {
    let steps = (2u * at + 1u) * job.images[COLOR].xy + job.size;
    let fraction = div(vec4f((steps % (2u * job.size)).xyxy), vec4f(2u * job.size.xyxy));
    let square = r(fraction * fraction);
    let cube = r(square * fraction);
    let w0 = r(square - r(fraction + cube) * 0.5);
    let w1 = r(r(r(1.5 * cube) - r(2.5 * square)) + 1.0);
    let w2 = r(r(2.0 * square - r(1.5 * cube)) + 0.5 * fraction);
    let w3 = r(r(cube - square) * 0.5);
    return Taps(vec2i(steps / (2u * job.size)) - 2, fraction, vec4f(w0.x, w1.x, w2.x, w3.x), vec4f(w0.y, w1.y, w2.y, w3.y));
}

fn source_pixel(at: vec2i) -> vec4f {
    return read_pixel(COLOR, vec2u(clamp(at, vec2i(), vec2i(job.images[COLOR].xy) - 1)));
}

fn finite_tap(at: vec2i, closest: vec4f) -> vec4f {
    let pixel = source_pixel(at);
    return select(closest, pixel, all(finite(pixel)));
}

fn upscaled_pixel(at: vec2u) -> vec4f {
    let taps = taps_of(at);
    let closest = source_pixel(taps.first + 1 + vec2i(taps.fraction.xy >= vec2f(0.5)));
    if !all(finite(closest)) { return closest; }

    // The range of the inner taps, and the colour that can be seen between them.
    let rest = r(1.0 - taps.fraction);
    var low = ZERO;
    var high = ZERO;
    var visible = ZERO;
    var total = ZERO;
    for (var i = 0; i < 4; i++) {
        let corner = vec2i(i & 1, i >> 1u);
        let pixel = finite_tap(taps.first + 1 + corner, closest);
        low = select(low, pixel, (pixel < low) | vec4(i == 0));
        high = select(high, pixel, (pixel > high) | vec4(i == 0));
        let sides = select(rest.xy, taps.fraction.xy, corner == vec2i(1));
        let weight = r(r(sides.xxxx * sides.y) * sat(pixel.wwww));
        visible = r(visible + r(pixel * weight));
        total = r(total + weight);
    }

    let straight = job_alpha() == ALPHA_STRAIGHT;
    var base = closest;
    if straight && low.w != high.w && total.x > 0.0 { base = vec4f(div(visible, total).xyz, closest.w); }
    let most_alpha = sat(high.wwww);
    var sum = ZERO;
    var opaque = true;
    for (var row = 0; row < 4; row++) {
        var row_sum = ZERO;
        for (var column = 0; column < 4; column++) {
            let pixel = finite_tap(taps.first + vec2i(column, row), closest);
            var difference = r(pixel - base);
            if pixel.w < 1.0 {
                opaque = false;
                let alpha = sat(pixel.wwww);
                if straight && alpha.x < most_alpha.x { difference = r(difference * vec4f(div(alpha, most_alpha).xyz, 1.0)); }
            }
            row_sum = r(row_sum + r(difference * taps.across[column]));
        }
        sum = r(sum + r(row_sum * taps.down[row]));
    }

    var color = r(base + sum);
    let held = between_lanes(color, low, high);
    if job_encoding() != ENCODING_SRGB || !(straight || opaque) { color = held; }
    if job_encoding() == ENCODING_SRGB { color = sat(color); }
    return vec4f(color.xyz, held.w);
}
