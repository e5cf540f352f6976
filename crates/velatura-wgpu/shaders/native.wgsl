// The roundings of soft.wgsl with the device's own halves, for fast precision. They keep no NaN and no signed zero.

// The factor keeps the driver from dropping the conversion.
fn to_half(x: vec4f) -> vec4f { return vec4f(vec4<f16>(x) * f16(unknown_zero() + 1u)); }
fn half_fma(a: vec4f, b: vec4f, c: vec4f) -> vec4f { return to_half(fma(a, b, c)); }

fn code_of(h: vec4<f16>) -> vec4f {
    let x = vec4f(clamp(h, vec4(-448h), vec4(448h)));
    let rounder = float(max(bits(x) & EXPONENT, LEAST_NORMAL_CODE) + 0x0a400000u);
    return pinned(x + rounder) - rounder;
}

fn to_code(x: vec4f) -> vec4f { return code_of(vec4<f16>(x)); }

// A code's bits, moved into a half's, are 1/256 of its value.
fn widen(word: u32) -> vec4<f16> {
    let even = vec2<f16>(unpack2x16float(((word << 7u) & 0x3f803f80u) | ((word << 8u) & 0x80008000u))) * 256h;
    let odd = vec2<f16>(unpack2x16float(((word >> 1u) & 0x3f803f80u) | (word & 0x80008000u))) * 256h;
    return vec4<f16>(even.x, odd.x, even.y, odd.y);
}

fn unpack_codes(word: u32) -> vec4f { return vec4f(widen(word)); }

// An `fma` of halves may round twice, so this one is in f32.
fn silu(sum: vec4f) -> vec4f {
    let h = max(vec4<f16>(sum), vec4(-4h));
    let c = vec4f(min(h, vec4(4h)));
    return to_code(vec4f(h) * to_half(c * to_half(abs(c) * -0.055908203125 + 0.447265625) + 0.89453125));
}
