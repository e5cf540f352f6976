// The buffers of motion estimation. The other files here follow velatura-frame's search.rs and flow.rs.

// Items in rows, somewhere in a buffer. Reading outside gives the nearest.
struct Grid {
    size: vec2i,
    first: i32,
    // 0 for a grid that is not there.
    exists: i32,
}

// What one dispatch works on.
struct Call {
    pixels: Grid,
    finer_pixels: Grid,
    // This level's blocks, and the same after the first search.
    blocks: Grid,
    whole_blocks: Grid,
    coarser_blocks: Grid,
}

// The way to where a block was, in 32nds of a pixel, and the sum of differences there.
struct Block {
    vector: vec2i,
    difference: i32,
}

// By how much each channel differs where a pixel was, in 32nds of a code.
struct Miss {
    luma: i32,
    // Blue's in the lower half.
    chroma: i32,
}

const BINS = 64;

struct Tally {
    cut: u32,
    grain: i32,
    // Blocks by their mean miss, and then by the same after averaging.
    bins: array<atomic<u32>, 2 * BINS>,
}

@group(0) @binding(0) var<uniform> call: Call;
@group(0) @binding(1) var<storage, read_write> now: array<u32>;
@group(0) @binding(2) var<storage, read> before: array<u32>;
@group(0) @binding(3) var<storage, read_write> blocks: array<Block>;
@group(0) @binding(4) var<storage, read_write> pixel_misses: array<Miss>;
@group(0) @binding(5) var<storage, read_write> counts: Tally;
@group(0) @binding(6) var motion_texture: texture_storage_2d<rg32float, write>;
@group(0) @binding(7) var confidence_texture: texture_storage_2d<r32float, write>;

const STEP = 8;
const WINDOW = 16;
const FINE = 32;

fn index_in(grid: Grid, at: vec2i) -> i32 {
    let inside = clamp(at, vec2i(), grid.size - 1);
    return grid.first + inside.y * grid.size.x + inside.x;
}

fn codes(guide: u32) -> vec3i { return vec3i(unpack4xU8(guide).xyz); }
fn now_at(at: vec2i) -> vec3i { return codes(now[index_in(call.pixels, at)]); }
fn before_at(at: vec2i) -> vec3i { return codes(before[index_in(call.pixels, at)]); }
fn vector_at(grid: Grid, at: vec2i) -> vec2i { return blocks[index_in(grid, at)].vector; }
fn sum_of_sizes(x: vec3i) -> i32 { return abs(x.x) + abs(x.y) + abs(x.z); }
fn city_length(x: vec2i) -> i32 { return abs(x.x) + abs(x.y); }

// The frame before, at a pixel plus a vector, less this frame at that pixel, in 32nds of a code.
fn miss(at: vec2i, vector: vec2i) -> vec3i {
    let first = at + (vector >> vec2u(5u));
    let part = vector & vec2i(31);
    let upper = before_at(first) * (FINE - part.x) + before_at(first + vec2i(1, 0)) * part.x;
    let lower = before_at(first + vec2i(0, 1)) * (FINE - part.x) + before_at(first + vec2i(1, 1)) * part.x;
    return ((upper * (FINE - part.y) + lower * part.y + FINE / 2) >> vec3u(5u)) - now_at(at) * FINE;
}
