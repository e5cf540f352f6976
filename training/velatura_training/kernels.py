"""blocks.py as Triton kernels, forward and backward. The backward ones recompute what they need.

The second grid axis is the expert or head. Each writes its own share of the result, and the caller adds them up.
"""

import triton
import triton.language as tl
from triton.language import constexpr, tensor


@triton.jit
def _code(x: tensor) -> tensor:
    x = tl.minimum(tl.maximum(x, -448.0), 448.0)
    # Adding 1.5 * 2^20 times the value's binade leaves three bits of its fraction.
    binade = tl.maximum(x.to(tl.int32, bitcast=True) & 0x7F800000, 0x3C800000)
    big = (binade + 0x0A400000).to(tl.float32, bitcast=True)
    return (x + big) - big


@triton.jit
def _dot(a: tensor, b: tensor) -> tensor:
    return tl.dot(a.to(tl.float16), b.to(tl.float16))


@triton.jit
def _outer(a: tensor, b: tensor, total: tensor) -> tensor:
    return tl.dot(tl.trans(a.to(tl.float16)), b.to(tl.float16), total)


@triton.jit
def _back(dy: tensor, matrix: tensor) -> tensor:
    return tl.dot(dy.to(tl.float16), tl.trans(matrix.to(tl.float16)))


@triton.jit
def _grid(start: tensor, rows: constexpr, columns: constexpr, stride: constexpr) -> tensor:
    return start + tl.arange(0, rows)[:, None] * stride + tl.arange(0, columns)[None, :]


@triton.jit
def _gate(x: tensor) -> tuple[tensor, tensor]:
    """`silu(x) / x`, and its slope."""
    c = tl.minimum(tl.maximum(x, -4.0), 4.0)
    return c * (0.447265625 - 0.055908203125 * tl.abs(c)) + 0.89453125, 0.447265625 - 0.11181640625 * tl.abs(c)


@triton.jit(do_not_specialize=["tokens", "skips_raw"])
def feed(
    source: tensor, expand: tensor, contract: tensor, merge: tensor, skip: tensor,
    d_expand: tensor, d_contract: tensor, d_merge: tensor, d_skip: tensor, d_result: tensor, out: tensor,
    tokens: tensor, skips_raw: tensor, C: constexpr, TILE: constexpr, BACKWARD: constexpr,
) -> None:  # fmt: skip
    """Writes `f` to `out`, or when `BACKWARD` the gradient of `source`, while adding to the weights' gradients."""
    expert = tl.program_id(1)
    at1, at2 = _grid(expert * C * 128, C, 128, 128), _grid(expert * 4096, 128, 32, 32)
    at3 = _grid(expert * 32 * C, 32, C, C)
    w1, w2 = tl.load(expand + at1).to(tl.float16), tl.load(contract + at2).to(tl.float16)
    if C > 32:
        w3 = tl.load(merge + at3).to(tl.float16)
    share = tl.load(skip + tl.arange(0, C))[None, :] * (32 / C)
    d1, d2, d3 = tl.zeros((128, C), tl.float32), tl.zeros((128, 32), tl.float32), tl.zeros((32, C), tl.float32)
    d4 = tl.zeros((C,), tl.float32)
    for first in range(tl.program_id(0) * TILE, tokens, tl.num_programs(0) * TILE):
        at, inside = _grid(first * C, TILE, C, C), (first + tl.arange(0, TILE) < tokens)[:, None]
        raw = tl.load(source + at, inside, 0.0)
        x = _code(raw)
        skipped = tl.where(skips_raw != 0, raw, x)
        wide = _dot(x, w1)
        gate, slope = _gate(wide)
        hidden = _code(wide * gate)
        if BACKWARD:
            dy = tl.load(d_result + at, inside, 0.0)
            d4 += tl.sum(dy * skipped, 0)
            d_mixed = dy
            if C > 32:
                d3 = _outer(_code(_dot(hidden, w2)), dy, d3)
                d_mixed = _back(dy, w3)
            d2 = _outer(hidden, d_mixed, d2)
            d_wide = _back(d_mixed, w2) * (gate + wide * slope)
            d1 = _outer(d_wide, x, d1)
            result = _back(d_wide, w1) + dy * share
        else:
            result = _dot(hidden, w2)
            if C > 32:
                result = _dot(_code(result), w3)
            result += skipped * share
        tl.store(out + expert * tokens * C + at, result, inside)
    if BACKWARD:
        tl.atomic_add(d_expand + at1, tl.trans(d1), sem="relaxed")
        tl.atomic_add(d_contract + at2, d2, sem="relaxed")
        tl.atomic_add(d_skip + tl.arange(0, C), d4 * (32 / C), sem="relaxed")
        if C > 32:
            tl.atomic_add(d_merge + at3, d3, sem="relaxed")


@triton.jit
def _unit(x: tensor) -> tuple[tensor, tensor]:
    inverse = tl.rsqrt(tl.sum(x * x, 1) + 1e-6)[:, None]
    return x * inverse, inverse


@triton.jit
def _softmax(score: tensor) -> tuple[tensor, tensor]:
    """The weights, and where the score was within the exponential's range."""
    free = score * 0.044921875 + 1.30078125
    t = tl.minimum(tl.maximum(free, 1.03125), 1.5693359375)
    bits = (t.to(tl.float16).to(tl.int16, bitcast=True).to(tl.int32) - 0x3C00) << 5
    e = bits.to(tl.int16).to(tl.float16, bitcast=True).to(tl.float32)
    return e * (1 / tl.sum(e, 1))[:, None], t == free


@triton.jit(do_not_specialize=["batch", "height", "width", "left", "top"])
def attend(
    source: tensor, qkv: tensor, prior: tensor, scales: tensor, project: tensor, skip: tensor,
    d_qkv: tensor, d_prior: tensor, d_scales: tensor, d_project: tensor, d_skip: tensor, d_result: tensor, out: tensor,
    rounds: tensor, batch: tensor, height: tensor, width: tensor, left: tensor, top: tensor,
    C: constexpr, BACKWARD: constexpr,
) -> None:  # fmt: skip
    """Writes `raw` to `out`, or when `BACKWARD` the gradient of `source`, while adding to the weights' gradients."""
    head = tl.program_id(1)
    at_q, at_prior = _grid(head * 96, C, 32, 3 * C), _grid(head * 4096, 64, 64, 64)
    at_p = _grid(head * 32 * C, 32, C, C)
    wq, wk = tl.load(qkv + at_q).to(tl.float16), tl.load(qkv + at_q + 32).to(tl.float16)
    wv, wp = tl.load(qkv + at_q + 64).to(tl.float16), tl.load(project + at_p).to(tl.float16)
    bias, scale, rounded = tl.load(prior + at_prior).to(tl.float16), tl.load(scales + head), tl.load(rounds) > 0
    share = tl.load(skip + tl.arange(0, C))[None, :] * (32 / C)
    dwq, dwk, dwv = tl.zeros((C, 32), tl.float32), tl.zeros((C, 32), tl.float32), tl.zeros((C, 32), tl.float32)
    dwp, d_bias = tl.zeros((32, C), tl.float32), tl.zeros((64, 64), tl.float32)
    d_scale, d_share = tl.zeros((64,), tl.float32), tl.zeros((C,), tl.float32)
    rows, columns = (height + top + 7) // 8, (width + left + 7) // 8
    for window in range(tl.program_id(0), batch * rows * columns, tl.num_programs(0)):
        y = window // columns % rows * 8 - top + tl.arange(0, 64) // 8
        x = window % columns * 8 - left + tl.arange(0, 64) % 8
        inside = ((y >= 0) & (y < height) & (x >= 0) & (x < width))[:, None]
        at = ((window // (rows * columns) * height + y) * width + x)[:, None] * C + tl.arange(0, C)[None, :]
        f = tl.load(source + at, inside, 0.0)
        codes = _code(f)
        if C > 32:
            f = codes
        query, query_inverse = _unit(_dot(codes, wq))
        key, key_inverse = _unit(_dot(codes, wk))
        q, k, v = _code(query * scale), _code(key), _code(_dot(codes, wv))
        exact, in_range = _softmax(_back(q, k) + bias.to(tl.float32))
        w = tl.where(rounded, _code(exact), exact)
        a = _code(_dot(w, v))
        if BACKWARD:
            dy = tl.load(d_result + at, inside, 0.0)
            d_share += tl.sum(dy * f, 0)
            dwp = _outer(a, dy, dwp)
            da = _back(dy, wp)
            dv = _outer(w, da, tl.zeros((64, 32), tl.float32))
            dw = _back(da, v)
            ds = tl.where(in_range, exact * (dw - tl.sum(dw * exact, 1)[:, None]) * 0.99639907, 0.0)
            d_bias += ds
            dq, dk = _dot(ds, k), _outer(ds, q, tl.zeros((64, 32), tl.float32))
            along = tl.sum(dq * query, 1)
            d_scale += along
            dq = (dq - query * along[:, None]) * (query_inverse * scale)
            dk = tl.where(inside, (dk - key * tl.sum(dk * key, 1)[:, None]) * key_inverse, 0.0)
            dwq, dwk, dwv = _outer(codes, dq, dwq), _outer(codes, dk, dwk), _outer(codes, dv, dwv)
            result = _back(dq, wq) + _back(dk, wk) + _back(dv, wv) + dy * share
        else:
            result = _dot(a, wp) + f * share
        tl.store(out + head * batch * height * width * C + at, result, inside)
    if BACKWARD:
        tl.atomic_add(d_qkv + at_q, dwq, sem="relaxed")
        tl.atomic_add(d_qkv + at_q + 32, dwk, sem="relaxed")
        tl.atomic_add(d_qkv + at_q + 64, dwv, sem="relaxed")
        tl.atomic_add(d_prior + at_prior, d_bias, sem="relaxed")
        tl.atomic_add(d_scales + head, tl.sum(d_scale, 0), sem="relaxed")
        tl.atomic_add(d_project + at_p, dwp, sem="relaxed")
        tl.atomic_add(d_skip + tl.arange(0, C), d_share * (32 / C), sem="relaxed")
