// Fast precision on the scalar units.

fn operand(code: vec4f) -> vec4f { return code; }

fn accumulate(start: Tile) -> Tile {
    var sum = start;
    for (var quad = 0u; quad < 8u; quad++) { sum = fold_tile(sum, shared_tile(row, quad), panel_tile(quad)); }
    return sum;
}
