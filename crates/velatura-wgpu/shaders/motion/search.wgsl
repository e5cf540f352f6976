// Block matching. A workgroup has one block, and measures up to nine vectors for it at once.

const REACH = 4;
const DESCENTS = 3;
const REFINEMENTS = 3;
const STRAYING_COST = 48;
const STRAYING_LIMIT = 6;
const LENGTH_COST = 4;
const DAMPING = 600.0;

const CANDIDATES = 9;
// The invocations that share one candidate's window.
const SHARERS = 8;

@compute @workgroup_size(16, 8)
fn halve(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2i(id.xy);
    if any(at >= call.pixels.size) { return; }
    let weights = vec4i(1, 3, 3, 1);
    var sums = vec3i(32);
    for (var tap = 0; tap < 16; tap++) {
        let finer = now[index_in(call.finer_pixels, 2 * at + vec2i(tap % 4, tap / 4) - 1)];
        sums += codes(finer) * weights[tap % 4] * weights[tap / 4];
    }
    now[index_in(call.pixels, at)] = pack4xU8(vec4u(vec3u(sums >> vec3u(6u)), 0u));
}

// Where a block's window starts. It stays inside the picture if it can.
fn window_start(block: vec2i) -> vec2i {
    return max(min(block * STEP - STEP / 2, call.pixels.size - WINDOW), vec2i());
}

fn in_window(index: i32) -> vec2i { return vec2i(index % WINDOW, index / WINDOW); }
fn around(index: i32) -> vec2i { return vec2i(index % 3, index / 3) - 1; }

// A window, and the best vector for it so far, in whole pixels. Every invocation holds the same one.
struct Match {
    corner: vec2i,
    predicted: vec2i,
    best: Block,
    cost: i32,
}

var<private> found: Match;
var<workgroup> window: array<u32, WINDOW * WINDOW>;
var<workgroup> candidates: array<vec2i, CANDIDATES>;
var<workgroup> differences: array<i32, CANDIDATES * SHARERS>;

// Weighs the first `count` candidates in order. Each invocation gives the vector of the one that it shares.
fn consider(invocation: i32, vector: vec2i, count: i32) {
    workgroupBarrier();
    if invocation / SHARERS < count {
        var difference = 0;
        for (var index = invocation % SHARERS; index < WINDOW * WINDOW; index += SHARERS) {
            difference += sum_of_sizes(codes(window[index]) - before_at(found.corner + vector + in_window(index)));
        }
        differences[invocation] = difference;
        if invocation % SHARERS == 0 { candidates[invocation / SHARERS] = vector; }
    }
    workgroupBarrier();
    for (var candidate = 0; candidate < count; candidate++) {
        var difference = 0;
        for (var sharer = 0; sharer < SHARERS; sharer++) { difference += differences[candidate * SHARERS + sharer]; }
        let tried = candidates[candidate];
        let straying = min(city_length(tried - found.predicted), STRAYING_LIMIT);
        let penalty = STRAYING_COST * straying + LENGTH_COST * city_length(tried);
        let cost = difference + penalty + (difference >> 4u) * straying;
        if cost < found.cost {
            found.best = Block(tried, difference);
            found.cost = cost;
        }
    }
}

// The best of the seeds and of standing still, walked downhill. `seed` is that of this invocation's candidate.
fn search(block: vec2i, invocation: i32, middle_seed: vec2i, seed: vec2i, has_seeds: bool) -> Block {
    let candidate = invocation / SHARERS;
    found = Match(window_start(block), (middle_seed + FINE / 2) >> vec2u(5u), Block(), 0x7fffffff);
    for (var index = invocation; index < WINDOW * WINDOW; index += CANDIDATES * SHARERS) {
        window[index] = now[index_in(call.pixels, found.corner + in_window(index))];
    }
    consider(invocation, select(vec2i(), found.predicted, candidate == 0), select(1, 2, has_seeds));
    // Without seeds, the rounds are the rows of a square.
    for (var row = 0; row < select(2 * REACH + 1, 1, has_seeds); row++) {
        consider(invocation, select(vec2i(candidate, row) - REACH, (seed + FINE / 2) >> vec2u(5u), has_seeds), CANDIDATES);
    }
    var descends = true;
    for (var descent = 0; descent < DESCENTS; descent++) {
        let start = found.best.vector;
        consider(invocation, start + around(candidate), select(0, CANDIDATES, descends));
        descends = any(found.best.vector != start);
    }
    return Block(found.best.vector * FINE, found.best.difference);
}

fn inherited(block: vec2i, offset: vec2i) -> vec2i {
    return 2 * call.coarser_blocks.exists * vector_at(call.coarser_blocks, block / 2 + offset);
}

@compute @workgroup_size(CANDIDATES * SHARERS)
fn search_from_coarser(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    let block = vec2i(id.xy);
    let seed = inherited(block, around(i32(index) / SHARERS));
    let best = search(block, i32(index), inherited(block, vec2i()), seed, call.coarser_blocks.exists == 1);
    if index == 0u { blocks[index_in(call.blocks, block)] = best; }
}

// Good vectors spread.
@compute @workgroup_size(CANDIDATES * SHARERS)
fn search_from_neighbours(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    let block = vec2i(id.xy);
    let seed = vector_at(call.blocks, block + 2 * around(i32(index) / SHARERS));
    let best = search(block, i32(index), vector_at(call.blocks, block), seed, true);
    if index == 0u { blocks[index_in(call.whole_blocks, block)] = best; }
}

// Sums of the products of the two gradients and the miss.
struct Moments {
    // Across by across, across by down, and down by down.
    gradients: vec3i,
    misses: vec2i,
}

var<workgroup> row_moments: array<Moments, WINDOW>;

// Over the pixels of one row of a window that were in the picture.
fn moments_of_row(start: vec2i, vector: vec2i) -> Moments {
    var sums = Moments();
    for (var column = 0; column < WINDOW; column++) {
        let at = start + vec2i(column, 0);
        let was = at + (vector >> vec2u(5u));
        if any(was < vec2i()) || any(was >= call.pixels.size - 1) { continue; }
        let across = now_at(at + vec2i(1, 0)).x - now_at(at - vec2i(1, 0)).x;
        let down = now_at(at + vec2i(0, 1)).x - now_at(at - vec2i(0, 1)).x;
        sums.gradients += vec3i(across * across, across * down, down * down);
        sums.misses += vec2i(across, down) * miss(at, vector).x;
    }
    return sums;
}

// A block's vector to a fraction of a pixel, by Lucas and Kanade's steps on luma. An invocation has one row.
@compute @workgroup_size(WINDOW)
fn refine(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) row: u32) {
    let at = vec2i(id.xy);
    let block = blocks[index_in(call.whole_blocks, at)];
    let from_above = inherited(at, vec2i());
    let prior = select(block.vector, from_above, all(abs(from_above - block.vector) <= vec2i(FINE)));
    let damping = DAMPING + f32(block.difference) * f32(block.difference) / 256.0;
    var vector = block.vector;
    for (var refinement = 0; refinement < REFINEMENTS; refinement++) {
        workgroupBarrier();
        row_moments[row] = moments_of_row(window_start(at) + vec2i(0, i32(row)), vector);
        workgroupBarrier();
        var sums = Moments();
        for (var other = 0; other < WINDOW; other++) {
            sums.gradients += row_moments[other].gradients;
            sums.misses += row_moments[other].misses;
        }
        let g = vec3f(sums.gradients) + vec3f(damping, 0.0, damping);
        // The gradients span two pixels.
        let pull = damping * vec2f(prior - vector) - 2.0 * vec2f(sums.misses);
        let solved = vec2f(g.z * pull.x - g.y * pull.y, g.x * pull.y - g.y * pull.x) / (g.x * g.z - g.y * g.y);
        let change = vec2i(clamp(solved, vec2f(-24.0), vec2f(24.0)) + 32.5) - 32;
        vector = clamp(vector + change, block.vector - FINE, block.vector + FINE);
    }
    if row == 0u { blocks[index_in(call.blocks, at)] = Block(vector, block.difference); }
}
