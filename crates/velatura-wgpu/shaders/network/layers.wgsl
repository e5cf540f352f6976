// Matrix products, and the small operations between blocks.

fn fetch_panel(index: u32) -> vec2u { return panels[128u * index + invocation]; }

fn set_panel(words: vec2u) {
    set_right_bytes(invocation, words.x);
    set_right_bytes(invocation + 128u, words.y);
}

// `start` plus the left operand times the right.
fn product(start: Tile) -> Tile {
    open_sum(start);
    add_product();
    return close_sum();
}

// `start` plus the left operand times a panel.
fn mul_left(start: Tile, index: u32) -> Tile {
    set_panel(fetch_panel(index));
    return product(start);
}

// `start` plus `count` slabs of the input times as many panels. Each pair is fetched during the product before it.
fn mul(start: Tile, first_slab: u32, count: u32, first_panel: u32) -> Tile {
    open_sum(start);
    var x = load(first_slab);
    var w = fetch_panel(first_panel);
    for (var next = 1u; next <= count; next++) {
        set_left_bytes(x);
        set_panel(w);
        if next < count {
            x = load(first_slab + next);
            w = fetch_panel(first_panel + next);
        }
        add_product();
    }
    return close_sum();
}

// The halves of output slab `index` of a matrix over the whole input, span by span.
fn mul_spans(start: Tile, index: u32) -> Tile {
    var total = start;
    for (var first = 0u; first < call.slabs; first += call.span) {
        var run = Tile();
        if first == 0u { run = total; }
        run = settle(mul(run, first, call.span, index * call.slabs + first));
        if first == 0u { total = run; } else { total = halves(total + run); }
    }
    return total;
}

fn activate(x: Tile) -> Tile { return Tile(silu(x[0]), silu(x[1]), silu(x[2]), silu(x[3])); }

// What the deeper level's token adds to slab `index` in a merge.
fn deep(of_token: u32, index: u32) -> vec4f {
    let first = of_token * call.other_words - call.other_base;
    let quad = 8u * index + column;
    if has(DEEP_FLOATS) {
        let place = first + 4u * quad;
        return float(Bits(other[place], other[place + 1u], other[place + 2u], other[place + 3u]));
    }
    if has(DEEP_CODES) { return to_half(unpack_codes(other[first + quad]) * floats[call.deep_scale + quad]); }
    return pinned(vec4f());
}

// The halves of a merge, whose lateral is the input.
fn merged(index: u32) -> Tile {
    if !live { return Tile(); }
    let x = unpack(load(index));
    let k = floats[call.lateral_scale + 8u * index + column];
    let first = deep(deep_token(), index);
    let second = deep(deep_token() + 1u, index);
    return Tile(half_fma(x[0], k, first), half_fma(x[1], k, first), half_fma(x[2], k, second), half_fma(x[3], k, second));
}

fn pool_cell(a: vec4f, b: vec4f, c: vec4f, d: vec4f) -> u32 {
    return select(0u, pack_codes(to_code(to_half(to_half(a + b) + to_half(c + d)) * 0.25)), live);
}

// Writes the codes of a result, and its pooled codes if they are wanted. The grid then covers their padding too.
fn emit(raw: Tile, index: u32) {
    store(codes(raw), index);
    if !has(POOLS) { return; }
    share(raw);
    workgroupBarrier();
    if owned && (row & 1u) == 0u && at.x < 2u * call.deep_width && at.y < 2u * call.deep_height {
        let below = shared_tile(row + 1u, column);
        let place = places(deep_token(), call.output_words, index) - call.pooled_base;
        pooled[place.x] = pool_cell(raw[0], raw[1], below[0], below[1]);
        pooled[place.y] = pool_cell(raw[2], raw[3], below[2], below[3]);
    }
}
