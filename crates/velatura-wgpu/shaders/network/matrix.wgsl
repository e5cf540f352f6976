// Fast precision on the matrix units: 16 by 16 by 16 halves, summed in f32.
//
// Each of four subgroups takes 16 tokens. Where a subgroup may have 64 invocations, the host sets `WIDE`, and each of
// two takes 32. Any further subgroups repeat the work of those.

alias Left = coop_mat16x16<f16, A>;
alias Right = coop_mat16x16<f16, B>;
alias Sum = coop_mat16x16<f32, C>;

// `[token][column]`, `[output][input / 4]` and `[token][column]`, with rows padded against bank conflicts.
const LINES_ARE_OUTPUTS = true;
const OPERAND_PITCH = 10u;
const SUM_PITCH = 9u;
var<workgroup> left: array<vec4<f16>, 64 * OPERAND_PITCH>;
var<workgroup> right: array<vec4<f16>, 32 * OPERAND_PITCH>;
var<workgroup> sums: array<vec4f, 64 * SUM_PITCH>;

var<private> first_slot: u32;
var<private> start_value: Tile;
var<private> sum_0: Sum;
var<private> sum_1: Sum;
var<private> sum_2: Sum;
var<private> sum_3: Sum;

struct Ids {
    @builtin(local_invocation_index) invocation: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(subgroup_id) subgroup: u32,
}

fn begin(ids: Ids) {
    locate(ids.invocation, ids.group.y);
    first_slot = 16u * (ids.subgroup % select(4u, 2u, WIDE));
}

fn put_left(a: vec4<f16>, b: vec4<f16>, c: vec4<f16>, d: vec4<f16>) {
    let first = 4u * row * OPERAND_PITCH + column;
    left[first] = a;
    left[first + OPERAND_PITCH] = b;
    left[first + 2u * OPERAND_PITCH] = c;
    left[first + 3u * OPERAND_PITCH] = d;
}

fn right_place(index: u32) -> u32 { return (index >> 3u) * OPERAND_PITCH + (index & 7u); }
fn set_left(x: Tile) { put_left(vec4<f16>(x[0]), vec4<f16>(x[1]), vec4<f16>(x[2]), vec4<f16>(x[3])); }
fn set_left_bytes(words: Bits) { put_left(widen(words.x), widen(words.y), widen(words.z), widen(words.w)); }
fn set_right(index: u32, weights: vec4f) { right[right_place(index)] = vec4<f16>(weights); }
fn set_right_bytes(index: u32, word: u32) { right[right_place(index)] = widen(word); }

fn open_sum(start: Tile) {
    start_value = start;
    sum_0 = Sum();
    sum_1 = Sum();
    sum_2 = Sum();
    sum_3 = Sum();
}

// Adds left times right to the open sum. Either may be replaced as soon as this returns.
fn add_product() {
    workgroupBarrier();
    for (var k = 0u; k < 2u; k++) {
        let w_0 = coopLoad<Right>(&right[4u * k], OPERAND_PITCH);
        let w_1 = coopLoad<Right>(&right[16u * OPERAND_PITCH + 4u * k], OPERAND_PITCH);
        let x = coopLoadT<Left>(&left[first_slot * OPERAND_PITCH + 4u * k], OPERAND_PITCH);
        sum_0 = coopMultiplyAdd(x, w_0, sum_0);
        sum_1 = coopMultiplyAdd(x, w_1, sum_1);
        if WIDE {
            let more = coopLoadT<Left>(&left[(first_slot + 32u) * OPERAND_PITCH + 4u * k], OPERAND_PITCH);
            sum_2 = coopMultiplyAdd(more, w_0, sum_2);
            sum_3 = coopMultiplyAdd(more, w_1, sum_3);
        }
    }
    workgroupBarrier();
}

// The layout of a sum is the driver's secret, so it becomes tiles by way of workgroup memory.
fn close_sum() -> Tile {
    coopStoreT(sum_0, &sums[first_slot * SUM_PITCH], SUM_PITCH);
    coopStoreT(sum_1, &sums[first_slot * SUM_PITCH + 4u], SUM_PITCH);
    if WIDE {
        coopStoreT(sum_2, &sums[(first_slot + 32u) * SUM_PITCH], SUM_PITCH);
        coopStoreT(sum_3, &sums[(first_slot + 32u) * SUM_PITCH + 4u], SUM_PITCH);
    }
    workgroupBarrier();
    let first = 4u * row * SUM_PITCH + column;
    return start_value + Tile(sums[first], sums[first + SUM_PITCH], sums[first + 2u * SUM_PITCH], sums[first + 3u * SUM_PITCH]);
}
