// From blocks to a vector and a confidence for every pixel, and the verdict on the frame as a whole.

const CUT_PERCENT = 45u;
const CUT_CODES = 8;
const MAX_GRAIN = 24;
const AGREEMENT = 2 * FINE;

fn misfit(at: vec2i, vector: vec2i) -> i32 {
    var total = sum_of_sizes(miss(at, vector));
    for (var corner = 0; corner < 4; corner++) {
        total += sum_of_sizes(miss(at + 2 * vec2i(corner % 2, corner / 2) - 1, vector));
    }
    return total;
}

// Between the four nearest blocks if they agree. At the edge of something that moves, the one that fits best here.
@compute @workgroup_size(16, 8)
fn flow(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2i(id.xy);
    if any(at >= call.pixels.size) { return; }
    // In 16ths of a step, from the middle of the first block.
    let position = 2 * at + 1 - STEP;
    let part = position & vec2i(15);
    var near: array<vec2i, 4>;
    var agree = true;
    for (var corner = 0; corner < 4; corner++) {
        near[corner] = vector_at(call.blocks, (position >> vec2u(4u)) + vec2i(corner % 2, corner / 2));
        agree = agree && city_length(near[corner] - near[0]) <= AGREEMENT;
    }
    let above = near[0] * (16 - part.x) + near[1] * part.x;
    let below = near[2] * (16 - part.x) + near[3] * part.x;
    var vector = (above * (16 - part.y) + below * part.y + 128) >> vec2u(8u);
    if !agree {
        var least = 0x7fffffff;
        for (var corner = 0; corner < 4; corner++) {
            let cost = misfit(at, near[corner]);
            if cost < least {
                least = cost;
                vector = near[corner];
            }
        }
    }
    let missed = miss(at, vector);
    pixel_misses[index_in(call.pixels, at)] = Miss(missed.x, (missed.y & 0xffff) | (missed.z << 16u));
    textureStore(motion_texture, at, vec4f(vec2f(vector) / f32(FINE), 0.0, 0.0));
}

// Over a square of pixels: the sum of all misses' sizes, and the sizes of the channels' summed misses.
fn misses(corner: vec2i, side: i32) -> vec2i {
    var signed = vec3i();
    var absolute = 0;
    for (var index = 0; index < side * side; index++) {
        let pixel = pixel_misses[index_in(call.pixels, corner + vec2i(index % side, index / side))];
        let missed = vec3i(pixel.luma, extractBits(pixel.chroma, 0u, 16u), pixel.chroma >> 16u);
        signed += missed;
        absolute += sum_of_sizes(missed);
    }
    return vec2i(absolute, sum_of_sizes(signed));
}

fn moves_apart(block: vec2i, offset: vec2i) -> bool {
    return city_length(vector_at(call.blocks, block) - vector_at(call.blocks, block + offset)) > AGREEMENT;
}

// A workgroup's own counts: the sharp ones, then the averaged ones.
var<workgroup> own_counts: array<atomic<u32>, 2 * BINS>;

fn count_block(block: vec2i) {
    var missed = vec2i();
    for (var quarter = 0; quarter < 4; quarter++) { missed += misses(block * STEP + 4 * vec2i(quarter % 2, quarter / 2), 4); }
    missed.y *= 1 + i32(moves_apart(block, vec2i(2, 0))) + i32(moves_apart(block, vec2i(0, 2)));
    let bins = min(missed / (STEP * STEP * FINE), vec2i(BINS - 1));
    atomicAdd(&own_counts[bins.x], 1u);
    atomicAdd(&own_counts[BINS + bins.y], 1u);
}

// There is an invocation for each block, and for each count.
@compute @workgroup_size(16, 8)
fn tally(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    atomicStore(&own_counts[index], 0u);
    workgroupBarrier();
    if all(vec2i(id.xy) < call.blocks.size) { count_block(vec2i(id.xy)); }
    workgroupBarrier();
    let count = atomicLoad(&own_counts[index]);
    if count > 0u { atomicAdd(&counts.bins[index], count); }
}

// Grain is the difference that averaging removes. A cut or a fade survives it. The counts are left at zero.
@compute @workgroup_size(2 * BINS)
fn judge(@builtin(local_invocation_index) index: u32) {
    atomicStore(&own_counts[index], atomicExchange(&counts.bins[index], 0u));
    workgroupBarrier();
    if index > 0u { return; }
    let total = u32(call.blocks.size.x * call.blocks.size.y);
    var below = vec2u();
    var medians = vec2i();
    for (var bin = 0; bin < BINS; bin++) {
        below += vec2u(atomicLoad(&own_counts[bin]), atomicLoad(&own_counts[BINS + bin]));
        medians += vec2i(2u * below < vec2u(total));
    }
    let grain = clamp(medians.x - medians.y, 0, MAX_GRAIN);
    var lost = 0u;
    for (var bin = CUT_CODES + grain; bin < BINS; bin++) { lost += atomicLoad(&own_counts[BINS + bin]); }
    counts.grain = grain;
    counts.cut = u32(100u * lost >= CUT_PERCENT * total);
}

@compute @workgroup_size(16, 8)
fn publish(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2i(id.xy);
    if any(at >= call.pixels.size) { return; }
    let missed = misses(at - 1, 3);
    let error = missed.y + missed.x / 2;
    let trusted = (5 + 2 * counts.grain) * 9 * FINE;
    let withheld = 2 * trusted + 8 * 9 * FINE;
    let confidence = select(clamp(255 * (withheld - error) / (withheld - trusted), 0, 255), 0, counts.cut == 1u);
    textureStore(confidence_texture, at, vec4f(f32(confidence) / 255.0));
}
