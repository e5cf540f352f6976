// A block's vector to a fraction of a pixel, by Lucas and Kanade's steps on luma, over the patches of search.wgsl.

const REFINEMENTS = 3;
const DAMPING = 600.0;

fn luma(guides: vec4u) -> vec4i { return vec4i(guides & vec4u(0xffu)); }

// A run of this frame, and its gradients, which span two pixels.
struct Slopes {
    luma: vec4i,
    across: vec4i,
    down: vec4i,
}

fn slopes(at: vec2i) -> Slopes {
    let across = luma(run_now(at + vec2i(1, 0))) - luma(run_now(at - vec2i(1, 0)));
    let down = luma(run_now(at + vec2i(0, 1))) - luma(run_now(at - vec2i(0, 1)));
    return Slopes(luma(run_now(at)), across, down);
}

// A run of the frame before, `part` 32nds of a pixel to the right of `at`, in 32nds of a code.
fn luma_between(at: vec2i, part: i32) -> vec4i {
    let left = luma(run_before(at));
    return left * (FINE - part) + vec4i(left.yzw, luma(run_before(at + vec2i(4, 0))).x) * part;
}

// Sums of the products of the two gradients and the miss.
struct Moments {
    // Across by across, across by down, and down by down.
    gradients: vec3i,
    misses: vec2i,
}

// Over those pixels of a run that were in the picture. It was at `was`, and `part` of the way from `above` to `below`.
fn moments(own: Slopes, was: vec2i, above: vec4i, below: vec4i, part: i32) -> Moments {
    let columns = was.x + vec4i(0, 1, 2, 3);
    let last = call.pixels.size - 1;
    let inside = (columns >= vec4i()) & (columns < vec4i(last.x)) & vec4(was.y >= 0 && was.y < last.y);
    let across = select(vec4i(), own.across, inside);
    let down = select(vec4i(), own.down, inside);
    let missed = ((above * (FINE - part) + below * part + FINE / 2) >> vec4u(5u)) - own.luma * FINE;
    let gradients = vec3i(dot(across, across), dot(across, down), dot(down, down));
    return Moments(gradients, vec2i(dot(across, missed), dot(down, missed)));
}

fn measure_moments(upper_slopes: Slopes, lower_slopes: Slopes, vector: vec2i, place: i32) {
    let was = corner + (vector >> vec2u(5u));
    let part = vector & vec2i(31);
    let middle = luma_between(was + vec2i(0, 1), part.x);
    let a = moments(upper_slopes, was, luma_between(was, part.x), middle, part.y);
    let b = moments(lower_slopes, was + vec2i(0, 1), middle, luma_between(was + vec2i(0, 2), part.x), part.y);
    add(place, a.gradients.x + b.gradients.x);
    add(place + 1, a.gradients.y + b.gradients.y);
    add(place + 2, a.gradients.z + b.gradients.z);
    add(place + 3, a.misses.x + b.misses.x);
    add(place + 4, a.misses.y + b.misses.y);
}

fn refined(block: Block, from_above: vec2i) -> Block {
    let prior = select(block.vector, from_above, all(abs(from_above - block.vector) <= vec2i(FINE)));
    let damping = DAMPING + f32(block.difference) * f32(block.difference) / 256.0;
    let upper_slopes = slopes(corner);
    let lower_slopes = slopes(corner + vec2i(0, 1));
    var vector = block.vector;
    // After a step that changes nothing, the next would do the same.
    var moves = true;
    for (var refinement = 0; refinement < REFINEMENTS; refinement++) {
        let first = OF_REFINEMENTS + MOMENTS * refinement;
        if moves { measure_moments(upper_slopes, lower_slopes, vector, first); }
        workgroupBarrier();
        if moves {
            let g = vec3f(vec3i(sum(first), sum(first + 1), sum(first + 2))) + vec3f(damping, 0.0, damping);
            let pull = damping * vec2f(prior - vector) - 2.0 * vec2f(vec2i(sum(first + 3), sum(first + 4)));
            let solved = vec2f(g.z * pull.x - g.y * pull.y, g.x * pull.y - g.y * pull.x) / (g.x * g.z - g.y * g.y);
            let change = vec2i(clamp(solved, vec2f(-24.0), vec2f(24.0)) + 32.5) - 32;
            vector = clamp(vector + change, block.vector - FINE, block.vector + FINE);
            moves = any(change != vec2i());
        }
    }
    return Block(vector, block.difference);
}
