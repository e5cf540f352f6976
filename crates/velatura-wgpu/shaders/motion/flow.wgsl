// From blocks to a vector and a confidence for every pixel, and the verdict on the frame as a whole.

const CUT_PERCENT = 45u;
const CUT_CODES = 8;
const MAX_GRAIN = 24;
const AGREEMENT = 2 * FINE;

fn misfit(at: vec2i, vector: vec2i) -> i32 {
    var sum = sum_of_sizes(miss(at, vector));
    for (var corner = 0; corner < 4; corner++) {
        sum += sum_of_sizes(miss(at + 2 * vec2i(corner % 2, corner / 2) - 1, vector));
    }
    return sum;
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
    let upper = near[0] * (16 - part.x) + near[1] * part.x;
    let lower = near[2] * (16 - part.x) + near[3] * part.x;
    var vector = (upper * (16 - part.y) + lower * part.y + 128) >> vec2u(8u);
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
    flows[index_in(call.pixels, at)] = Flow(vector, missed.x, (missed.y & 0xffff) | (missed.z << 16u));
}

// Over a square of pixels: the sum of all misses' sizes, and the sizes of the channels' summed misses.
fn misses(corner: vec2i, side: i32) -> vec2i {
    var signed = vec3i();
    var absolute = 0;
    for (var index = 0; index < side * side; index++) {
        let pixel = flows[index_in(call.pixels, corner + vec2i(index % side, index / side))];
        let missed = vec3i(pixel.luma_miss, extractBits(pixel.chroma_misses, 0u, 16u), pixel.chroma_misses >> 16u);
        signed += missed;
        absolute += sum_of_sizes(missed);
    }
    return vec2i(absolute, sum_of_sizes(signed));
}

fn moves_apart(block: vec2i, offset: vec2i) -> bool {
    return city_length(vector_at(call.blocks, block) - vector_at(call.blocks, block + offset)) > AGREEMENT;
}

@compute @workgroup_size(16, 8)
fn tally(@builtin(global_invocation_id) id: vec3u) {
    let block = vec2i(id.xy);
    if any(block >= call.blocks.size) { return; }
    var sums = vec2i();
    for (var quarter = 0; quarter < 4; quarter++) { sums += misses(block * STEP + 4 * vec2i(quarter % 2, quarter / 2), 4); }
    sums.y *= 1 + i32(moves_apart(block, vec2i(2, 0))) + i32(moves_apart(block, vec2i(0, 2)));
    let bins = min(sums / (STEP * STEP * FINE), vec2i(BINS - 1));
    atomicAdd(&counts.sharp[bins.x], 1u);
    atomicAdd(&counts.averaged[bins.y], 1u);
}

// Grain is the difference that averaging removes. A cut or a fade survives it. The counts are left at zero.
@compute @workgroup_size(1)
fn judge() {
    let total = u32(call.blocks.size.x * call.blocks.size.y);
    var below = vec2u();
    var medians = vec2i();
    for (var bin = 0; bin < BINS; bin++) {
        below += vec2u(atomicExchange(&counts.sharp[bin], 0u), atomicLoad(&counts.averaged[bin]));
        medians += vec2i(2u * below < vec2u(total));
    }
    counts.grain = clamp(medians.x - medians.y, 0, MAX_GRAIN);
    var lost = 0u;
    for (var bin = 0; bin < BINS; bin++) {
        lost += select(0u, atomicExchange(&counts.averaged[bin], 0u), bin >= CUT_CODES + counts.grain);
    }
    counts.cut = u32(100u * lost >= CUT_PERCENT * total);
}

@compute @workgroup_size(16, 8)
fn publish(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2i(id.xy);
    if any(at >= call.pixels.size) { return; }
    let sums = misses(at - 1, 3);
    let error = sums.y + sums.x / 2;
    let trusted = (5 + 2 * counts.grain) * 9 * FINE;
    let withheld = 2 * trusted + 8 * 9 * FINE;
    let confidence = select(clamp(255 * (withheld - error) / (withheld - trusted), 0, 255), 0, counts.cut == 1u);
    textureStore(confidence_texture, at, vec4f(f32(confidence) / 255.0));
    textureStore(motion_texture, at, vec4f(vec2f(flows[index_in(call.pixels, at)].vector) / f32(FINE), 0.0, 0.0));
}
