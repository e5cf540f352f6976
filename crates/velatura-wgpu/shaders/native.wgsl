// The roundings of soft.wgsl with the device's own halves, for fast precision. They keep no NaN and no signed zero.
//
// A device may flush subnormal halves to zero, so nothing that passes through one is magnified afterwards.

// The factor keeps the driver from dropping the conversion.
fn to_half(x: vec4f) -> vec4f { return vec4f(vec4<f16>(x) * f16(unknown_zero() + 1u)); }
fn product_plus(a: vec4f, b: vec4f, c: vec4f) -> vec4f { return fma(a, b, c); }
fn half_fma(a: vec4f, b: vec4f, c: vec4f) -> vec4f { return to_half(product_plus(a, b, c)); }

fn code_of(h: vec4<f16>) -> vec4f {
    let x = vec4f(clamp(h, vec4(-448h), vec4(448h)));
    let rounder = float(max(bits(x) & EXPONENT, LEAST_NORMAL_CODE) + 0x0a400000u);
    return pinned(x + rounder) - rounder;
}

fn to_code(x: vec4f) -> vec4f { return code_of(vec4<f16>(x)); }

// The values of the codes at the top of each half of a word. Moved into a half, and given its bias, a subnormal code
// reads as the mean of its value and the least normal code.
fn widen(bytes: u32) -> vec2<f16> {
    let biased = vec2<f16>(unpack2x16float(((bytes >> 1u) & 0x3f803f80u) + 0x20002000u));
    let signs = vec2<f16>(unpack2x16float((bytes & 0x80008000u) | 0x3c003c00u));
    return min(biased, fma(biased, vec2(2h), vec2(-0.015625h))) * signs;
}

fn unpack_codes(word: u32) -> vec4f {
    let even = widen(word << 8u);
    let odd = widen(word);
    return vec4f(vec4<f16>(even.x, odd.x, even.y, odd.y));
}

// An `fma` of halves may round twice, so this one is in f32.
fn silu(sum: vec4f) -> vec4f {
    let h = max(vec4<f16>(sum), vec4(-4h));
    let c = vec4f(min(h, vec4(4h)));
    return to_code(vec4f(h) * to_half(c * to_half(abs(c) * -0.055908203125 + 0.447265625) + 0.89453125));
}
