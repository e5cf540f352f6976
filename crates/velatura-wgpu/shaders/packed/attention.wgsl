// The parts of attention. A team has one head, and takes 32 keys at a time, which are a part.
//
// Pair `m` of a piece of scores is for keys `8 * m + 2 * column..` of the part, so that `fold64` stays within an
// invocation until its last sums.

const NORM_FLOOR = 1040.0 / 16777216.0;

// What each column of this row has, by way of the team's right operand.
fn across_row(x: Piece) -> Tile {
    let first = 128u * team + row;
    set_right(first + 16u * column, x);
    workgroupBarrier();
    let all_four = Tile(right_at(first), right_at(first + 16u), right_at(first + 32u), right_at(first + 48u));
    workgroupBarrier();
    return all_four;
}

// In f32, since a device may flush the small squares of halves.
fn squares(x: Piece) -> vec2f {
    let wide = mat4x2f(vec2f(x[0]), vec2f(x[1]), vec2f(x[2]), vec2f(x[3]));
    return fma(wide[0], wide[0], fma(wide[1], wide[1], fma(wide[2], wide[2], wide[3] * wide[3])));
}

fn lengths(a: Piece, b: Piece) -> Pair {
    let of_a = squares(a);
    let of_b = squares(b);
    return Pair(sqrt(vec2f(of_a.x + of_a.y, of_b.x + of_b.y)));
}

fn inverse_norms(of_columns: Piece) -> Pair { return Pair(inverseSqrt(max(squares(of_columns), vec2f(NORM_FLOOR)))); }

// `unit` of each token of two slabs.
fn normalise(a: Tile, b: Tile) -> array<Tile, 2> {
    let parts = transposed(across_row(Piece(lengths(a[0], b[0]), lengths(a[1], b[1]), lengths(a[2], b[2]), lengths(a[3], b[3]))));
    let k = Piece(inverse_norms(parts[0]), inverse_norms(parts[1]), inverse_norms(parts[2]), inverse_norms(parts[3]));
    return array(by_token(a, vec4(k[0].x, k[1].x, k[2].x, k[3].x)), by_token(b, vec4(k[0].y, k[1].y, k[2].y, k[3].y)));
}

fn key_sums(first: Piece, second: Piece) -> Pair {
    return (((first[0] + first[1]) + (first[2] + first[3])) + (second[0] + second[1])) + (second[2] + second[3]);
}

// `fold64` of each token.
fn fold64(a: Tile, b: Tile) -> vec4<f16> {
    let t = across_row(Piece(key_sums(a[0], b[0]), key_sums(a[1], b[1]), key_sums(a[2], b[2]), key_sums(a[3], b[3])));
    let chains = add(add(add(t[0], t[1]), t[2]), t[3]);
    return vec4(chains[0].x, chains[1].x, chains[2].x, chains[3].x) + vec4(chains[0].y, chains[1].y, chains[2].y, chains[3].y);
}

fn recip(x: vec4<f16>) -> vec4<f16> { return vec4<f16>(1.0 / vec4f(x)); }

// A piece of this row's queries times that of four keys, added to sums of the even and of the odd channels.
fn add_keys(sum: Tile, q: Tile, first: u32) -> Tile {
    let k = transposed(Tile(right_at(first), right_at(first + 32u), right_at(first + 64u), right_at(first + 96u)));
    return fold(fold(fold(fold(sum, q[0], k[0]), q[1], k[1]), q[2], k[2]), q[3], k[3]);
}

// The sum of each pair of `a`, beside that of `b`.
fn totals(a: Piece, b: Piece) -> Piece {
    let firsts = Piece(Pair(a[0].x, b[0].x), Pair(a[1].x, b[1].x), Pair(a[2].x, b[2].x), Pair(a[3].x, b[3].x));
    return add(firsts, Piece(Pair(a[0].y, b[0].y), Pair(a[1].y, b[1].y), Pair(a[2].y, b[2].y), Pair(a[3].y, b[3].y)));
}

// The left operand's scores against a part of the keys, which are `[pair of a piece][even or odd key][piece][column]`.
fn scores(k: Tile, part: u32) -> Tile {
    if row >> 3u == part {
        let first = 128u * team + 16u * (row & 6u) + 4u * column + 2u * (row & 1u);
        set_right(first, k[0]);
        set_right(first + 16u, k[1]);
        set_right(first + 1u, k[2]);
        set_right(first + 17u, k[3]);
    }
    workgroupBarrier();
    var even = Tile();
    var odd = Tile();
    for (var piece = 0u; piece < 4u; piece += 2u) {
        let q = array(inputs_of(team, piece), inputs_of(team, piece + 1u));
        let first = 128u * team + 4u * piece + column;
        even = add_keys(add_keys(even, q[0], first), q[1], first + 4u);
        odd = add_keys(add_keys(odd, q[0], first + 16u), q[1], first + 20u);
    }
    workgroupBarrier();
    return Tile(totals(even[0], odd[0]), totals(even[1], odd[1]), totals(even[2], odd[2]), totals(even[3], odd[3]));
}

// `start` plus a part of the values, times the codes of their weights.
fn weigh(start: Tile, weights: Tile, v: Tile, part: u32) -> Tile {
    share(small_codes(weights));
    if row >> 3u == part {
        let first = 128u * team + 64u * (row & 1u) + 4u * (row & 6u) + column;
        set_right(first, v[0]);
        set_right(first + 4u, v[1]);
        set_right(first + 32u, v[2]);
        set_right(first + 36u, v[3]);
    }
    return add_product(start, Operands(team, team));
}

// A head's prior is four panels: both parts for the first 32 queries, and then for the others.
fn prior_of(first_panel: u32, part: u32) -> Tile {
    let first = 128u * (first_panel + 2u * (row >> 3u) + part) + 4u * (row & 7u) + column;
    return Tile(piece_of(panels[first]), piece_of(panels[first + 32u]), piece_of(panels[first + 64u]), piece_of(panels[first + 96u]));
}

fn scale_of(head: u32) -> vec4<f16> { return vec4(f16(floats[call.scales + (head >> 2u)][head & 3u])); }

// The codes `a` of one head in a window, from its halves `z`. Tokens outside the tensor have zeros in `z`.
fn attend(z: array<Tile, 3>, head: u32, prior: u32) -> Tile {
    let units = normalise(z[0], z[1]);
    share(codes(by_token(units[0], scale_of(head))));
    let k = small_codes(units[1]);
    var first = Tile();
    var second = Tile();
    for (var part = 0u; part < rolled(2u); part++) {
        first = second;
        second = exponentials(plus(scores(k, part), prior_of(prior, part)), WINDOW_EXP);
    }
    let share_of_one = recip(fold64(first, second));
    let v = codes(z[2]);
    var sum = Tile();
    for (var part = 0u; part < rolled(2u); part++) {
        sum = weigh(sum, by_token(first, share_of_one), v, part);
        first = second;
    }
    return codes(sum);
}
