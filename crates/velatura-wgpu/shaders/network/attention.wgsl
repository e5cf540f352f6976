// The parts of attention. The sums over a token's channels come from sums.wgsl or subgroups.wgsl.

// The reciprocal of a half, and the factor of a norm with that sum, floor included. They come from a table, since WGSL
// rounds neither a quotient nor a root correctly.
fn inverses(magnitude: u32) -> vec2f {
    let pair = floats[magnitude >> 1u];
    return select(pair.xy, pair.zw, (magnitude & 1u) != 0u);
}

fn recip(x: vec4f) -> vec4f {
    let h = half_bits(x) & Bits(0x7fffu);
    return float(bits(vec4f(inverses(h.x).x, inverses(h.y).x, inverses(h.z).x, inverses(h.w).x)) | (bits(x) & SIGN));
}

// `H` of squares and their sums. Small ones count, since the root magnifies them, so this never uses a device's halves.
fn norm_half(x: vec4f) -> vec4f { return float(half_magnitude(bits(x) & MAGNITUDE)); }

// The terms `r` of `fold16`.
fn two_squares(low: vec4f, high: vec4f) -> vec4f { return norm_half(product_plus(low, low, norm_half(high * high))); }

// `inv`, from the last four sums of `fold16`.
fn inverse_norm(v: vec4f) -> f32 {
    let pairs = norm_half(v + v.zwxy);
    return inverses(half_bits(norm_half(pairs + pairs.yxwz)).x).y;
}

// `H(w * inv(w))`.
fn normalise(w: Tile) -> Tile { return halves(by_token(w, inverse_norms(w))); }

// `fold64`, from its eight sums `t`.
fn fold8(low: vec4f, high: vec4f) -> f32 {
    let chains = to_half(to_half(to_half(low + low.zwxy) + high) + high.zwxy);
    return to_half(chains + chains.yxwz).x;
}

// The half whose bits are the fraction of `H(t)`, moved up by `shift`. `t` is from 1 to 2.
fn exponential(t: vec4f, shift: u32) -> vec4f {
    return float(((bits(t + 8192.0) & Bits(0x3ffu)) << Bits(13u + shift)) + (112u << 23u));
}

fn window_exp(s: vec4f) -> vec4f {
    return exponential(clamp(s * 0.044921875 + 1.30078125, vec4f(1.03125), vec4f(1.5693359375)), 5u);
}

fn global_exp(s: vec4f) -> vec4f {
    return exponential(clamp(s * 0.08953857421875 + 1.708984375, vec4f(1.439453125), vec4f(1.9775390625)), 4u);
}

// Makes the right operand of the tiles in rows `8 * part..`, whose tokens are its lines or its columns.
fn set_right_part(tile: Tile, part: u32, tokens_are_lines: bool) {
    if row >> 3u != part { return; }
    var x = tile;
    if !tokens_are_lines { x = transpose(tile); }
    let first = select(32u * column + (row & 7u), 32u * (row & 7u) + column, tokens_are_lines);
    set_right(first, x[0]);
    set_right(first + 8u, x[1]);
    set_right(first + 16u, x[2]);
    set_right(first + 24u, x[3]);
}

// The left operand's scores against keys `32 * part..`.
fn scores(start: Tile, k: Tile, part: u32) -> Tile {
    set_right_part(k, part, false);
    return settle(product(start));
}

// `start` plus the values of keys `32 * part..`, times the codes of `weights`.
fn weigh(start: Tile, weights: Tile, v: Tile, part: u32) -> Tile {
    set_left(codes(weights));
    set_right_part(v, part, true);
    return product(start);
}

fn window_weights(k: Tile, head: u32, part: u32) -> Tile {
    let first = call.prior + 1024u * head + 64u * row + 8u * part + column;
    let s = scores(Tile(floats[first], floats[first + 16u], floats[first + 32u], floats[first + 48u]), k, part);
    return Tile(window_exp(s[0]), window_exp(s[1]), window_exp(s[2]), window_exp(s[3]));
}

fn global_weights(k: Tile, part: u32) -> Tile {
    let s = scores(Tile(), k, part);
    return Tile(global_exp(s[0]), global_exp(s[1]), global_exp(s[2]), global_exp(s[3]));
}

fn scale_of(head: u32) -> f32 { return floats[call.scales + (head >> 2u)][head & 3u]; }

// The codes `a` of one head in a window, from its halves `z`. Tokens outside the tensor have zeros in `z`.
fn attend(query: Tile, key: Tile, value: Tile, head: u32) -> Tile {
    let q = codes(normalise(query) * scale_of(head));
    let k = codes(normalise(key));
    let v = codes(value);
    set_left(q);
    var first = Tile();
    var second = Tile();
    for (var part = 0u; part < rolled(2u); part++) {
        first = second;
        second = window_weights(k, head, part);
    }
    let share_of_one = recip(fold64(first, second));
    var sum = Tile();
    for (var part = 0u; part < rolled(2u); part++) {
        sum = weigh(sum, by_token(first, share_of_one), v, part);
        first = second;
    }
    return codes(sum);
}
