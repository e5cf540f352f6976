// Block matching. A workgroup has one block, and each invocation has a patch of its window: two runs of four pixels.

const REACH = 4;
const DESCENTS = 3;
const STRAYING_COST = 48;
const STRAYING_LIMIT = 6;
const LENGTH_COST = 4;

const INVOCATIONS = 32;
// The predicted vector, standing still, and nine seeds.
const SEEDS = 11;
const SQUARE = 2 * REACH + 1;
// Every sum over the window has a place of its own, so that none is cleared twice. The seeds share the square's.
const OF_DESCENTS = SQUARE * SQUARE;
const OF_REFINEMENTS = OF_DESCENTS + 9 * DESCENTS;
const MOMENTS = 5;
const SUMS = OF_REFINEMENTS + MOMENTS * REFINEMENTS;

@compute @workgroup_size(16, 8)
fn halve(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2i(id.xy);
    if any(at >= call.pixels.size) { return; }
    let weights = vec4i(1, 3, 3, 1);
    var total = vec3i(32);
    for (var tap = 0; tap < 16; tap++) {
        let finer = now[index_in(call.finer_pixels, 2 * at + vec2i(tap % 4, tap / 4) - 1)];
        total += codes(finer) * weights[tap % 4] * weights[tap / 4];
    }
    now[index_in(call.pixels, at)] = pack4xU8(vec4u(vec3u(total >> vec3u(6u)), 0u));
}

var<workgroup> sums: array<atomic<i32>, SUMS>;

// The top left of this invocation's patch, and the codes there.
var<private> corner: vec2i;
var<private> upper: mat3x4f;
var<private> lower: mat3x4f;

// The best vector so far, in whole pixels. Every invocation holds the same one.
var<private> predicted: vec2i;
var<private> best: Block;
var<private> best_cost: i32;

fn around(index: i32) -> vec2i { return vec2i(index % 3, index / 3) - 1; }
fn whole_pixels(vector: vec2i) -> vec2i { return (vector + FINE / 2) >> vec2u(5u); }
fn add(place: i32, part: i32) { atomicAdd(&sums[place], part); }
fn sum(place: i32) -> i32 { return atomicLoad(&sums[place]); }

// The places in a pyramid of four pixels, from `at` to the right.
fn run(at: vec2i) -> vec4i {
    let last = call.pixels.size - 1;
    let columns = clamp(at.x + vec4i(0, 1, 2, 3), vec4i(), vec4i(last.x));
    return call.pixels.first + clamp(at.y, 0, last.y) * call.pixels.size.x + columns;
}

fn run_now(at: vec2i) -> vec4u {
    let places = run(at);
    return vec4u(now[places.x], now[places.y], now[places.z], now[places.w]);
}

fn run_before(at: vec2i) -> vec4u {
    let places = run(at);
    return vec4u(before[places.x], before[places.y], before[places.z], before[places.w]);
}

// A column for each channel, of codes plus 2^23. Their differences are exact, and GPUs are quickest with floats.
fn channels(guides: vec4u) -> mat3x4f {
    let code = vec4u(0xffu);
    let offset = vec4u(0x4b000000u);
    return mat3x4f(
        bitcast<vec4f>((guides & code) | offset),
        bitcast<vec4f>(((guides >> vec4u(8u)) & code) | offset),
        bitcast<vec4f>(((guides >> vec4u(16u)) & code) | offset),
    );
}

fn difference(a: mat3x4f, guides: vec4u) -> f32 {
    let b = channels(guides);
    return dot(abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[2] - b[2]), vec4f(1.0));
}

fn measure(vector: vec2i, place: i32) {
    let at = corner + vector;
    add(place, i32(difference(upper, run_before(at)) + difference(lower, run_before(at + vec2i(0, 1)))));
}

// A run of the frame before, as it is a pixel to the left and a pixel to the right.
struct Sides {
    left: vec4u,
    right: vec4u,
}

fn sides(at: vec2i) -> Sides {
    let left = run_before(at - vec2i(1, 0));
    return Sides(left, vec4u(left.zw, run_before(at + vec2i(3, 0)).xy));
}

fn three_differences(a: mat3x4f, b: Sides) -> vec3f {
    return vec3f(difference(a, b.left), difference(a, vec4u(b.left.yzw, b.right.z)), difference(a, b.right));
}

fn measure_three(above: Sides, below: Sides, place: i32) {
    let parts = vec3i(three_differences(upper, above) + three_differences(lower, below));
    add(place, parts.x);
    add(place + 1, parts.y);
    add(place + 2, parts.z);
}

// Measures a vector and its eight neighbours, into three rows of sums that are `pitch` apart.
fn measure_around(vector: vec2i, place: i32, pitch: i32) {
    let at = corner + vector;
    let second = sides(at);
    let third = sides(at + vec2i(0, 1));
    measure_three(sides(at - vec2i(0, 1)), second, place);
    measure_three(second, third, place + pitch);
    measure_three(third, sides(at + vec2i(0, 2)), place + 2 * pitch);
}

// Takes a vector that was measured, if it is better.
fn consider(vector: vec2i, place: i32) {
    let measured = sum(place);
    let straying = min(city_length(vector - predicted), STRAYING_LIMIT);
    let cost = measured + STRAYING_COST * straying + LENGTH_COST * city_length(vector) + (measured >> 4u) * straying;
    if cost < best_cost {
        best = Block(vector, measured);
        best_cost = cost;
    }
}

// Clears the sums, and fetches this invocation's patch. The window stays inside the picture if it can.
fn begin(block: vec2i, invocation: i32) {
    for (var place = invocation; place < SUMS; place += INVOCATIONS) { atomicStore(&sums[place], 0); }
    let window = max(min(block * STEP - STEP / 2, call.pixels.size - WINDOW), vec2i());
    corner = window + vec2i(4 * (invocation % 4), 2 * (invocation / 4));
    upper = channels(run_now(corner));
    lower = channels(run_now(corner + vec2i(0, 1)));
    best_cost = 0x7fffffff;
}

var<workgroup> seeds: array<vec2i, SEEDS>;

// Most seeds repeat another, and cannot be better than it.
fn is_new(index: i32) -> bool {
    let seed = seeds[index];
    return index == 0 || any(seed != predicted) && any(seed != seeds[index - 1]);
}

// Makes `best` the best of the seeds. Each of the first nine invocations gives one, and the middle one is predicted.
fn try_seeds(invocation: i32, seed: vec2i, has_seeds: bool) {
    if invocation < 9 { seeds[2 + invocation] = whole_pixels(seed); }
    if invocation == 4 {
        seeds[0] = whole_pixels(seed);
        seeds[1] = vec2i();
    }
    workgroupBarrier();
    predicted = seeds[0];
    var measured = 0u;
    if has_seeds {
        for (var index = 0; index < SEEDS; index++) {
            if !is_new(index) { continue; }
            measure(seeds[index], index);
            measured |= 1u << u32(index);
        }
    } else {
        for (var part = 0; part < 9; part++) {
            measure_around(3 * around(part), 3 * (part / 3 * SQUARE + part % 3), SQUARE);
        }
    }
    workgroupBarrier();
    for (; measured != 0u; measured &= measured - 1u) {
        let index = i32(firstTrailingBit(measured));
        consider(seeds[index], index);
    }
    // Without seeds, standing still comes first, and then a square of vectors row by row.
    if !has_seeds {
        consider(vec2i(), SQUARE * SQUARE / 2);
        for (var place = 0; place < SQUARE * SQUARE; place++) {
            consider(vec2i(place % SQUARE, place / SQUARE) - REACH, place);
        }
    }
}

// `best`, walked downhill.
fn descended() -> Block {
    var descends = true;
    for (var descent = 0; descent < DESCENTS; descent++) {
        let start = best.vector;
        let first = OF_DESCENTS + 9 * descent;
        if descends { measure_around(start, first, 3); }
        workgroupBarrier();
        if descends {
            for (var index = 0; index < 9; index++) { consider(start + around(index), first + index); }
        }
        descends = any(best.vector != start);
    }
    return Block(best.vector * FINE, best.difference);
}

fn inherited(block: vec2i, offset: vec2i) -> vec2i {
    return 2 * call.coarser_blocks.exists * vector_at(call.coarser_blocks, block / 2 + offset);
}

@compute @workgroup_size(INVOCATIONS)
fn search_from_coarser(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    let block = vec2i(id.xy);
    begin(block, i32(index));
    try_seeds(i32(index), inherited(block, around(i32(index))), call.coarser_blocks.exists == 1);
    let found = descended();
    if index == 0u { blocks[index_in(call.whole_blocks, block)] = found; }
}

// Good vectors spread. The best is then refined.
@compute @workgroup_size(INVOCATIONS)
fn search_from_neighbours(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    let block = vec2i(id.xy);
    begin(block, i32(index));
    try_seeds(i32(index), vector_at(call.whole_blocks, block + 2 * around(i32(index))), true);
    let found = refined(descended(), inherited(block, vec2i()));
    if index == 0u { blocks[index_in(call.blocks, block)] = found; }
}
