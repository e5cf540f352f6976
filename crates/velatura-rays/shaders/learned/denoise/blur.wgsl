// The blur numbered BLUR, from 0: 3x3 taps that lie 2 to that power apart. A tap's weight falls with the square
// distance between the likenesses that the network gave the two pixels.

// As logarithms: a pixel's strength as a source, and one more for keeping its own value.
fn strengths_at(steering: texture_2d_array<f32>, pixel: vec2i) -> vec2f {
    let both = clamp(textureLoad(steering, pixel, STRENGTHS + BLUR / 2, 0), vec4f(-12.0), vec4f(12.0));
    return select(both.xy, both.zw, BLUR % 2 == 1);
}

fn blurred(source: texture_2d_array<f32>, steering: texture_2d_array<f32>, pixel: vec2i) -> Signals {
    let likeness = textureLoad(steering, pixel, BLUR, 0);
    let own = strengths_at(steering, pixel);
    var total = exp(own.x + own.y);
    var sum = plus(Signals(), signals_in(source, pixel), total);
    for (var i = 0; i < 8; i++) {
        let tap = i + i32(i >= 4);
        let at = pixel + (vec2i(tap % 3, tap / 3) - 1) * (1 << u32(BLUR));
        let other = clamped(at, frame.size);
        let apart = textureLoad(steering, other, BLUR, 0) - likeness;
        let weight = exp(strengths_at(steering, other).x - min(dot(apart, apart), 60.0)) * f32(inside(at, frame.size));
        sum = plus(sum, signals_in(source, other), weight);
        total += weight;
    }
    return plus(Signals(), sum, 1.0 / total);
}
