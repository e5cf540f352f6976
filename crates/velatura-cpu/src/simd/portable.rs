//! A vector as an array, in loops without branches that the compiler vectorises.

use super::{Codes, Vector, WIDTH};
use bytemuck::{Pod, Zeroable, cast};
use velatura_net::number::pow2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Portable([f32; WIDTH]);

/// Defines methods of [`Vector`] by what they do to one lane, which they read as the given type.
macro_rules! lanewise {
    ($(fn $name:ident($first:ident $(, $operand:ident)*): $lane:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $operand: Self)*) -> Self {
            const COUNT: usize = size_of::<Portable>() / size_of::<$lane>();
            let mut lanes: [$lane; COUNT] = cast(self);
            $(let $operand: [$lane; COUNT] = cast($operand);)*
            for _index in 0..COUNT {
                let ($first, $($operand),*) = (lanes[_index], $($operand[_index]),*);
                lanes[_index] = $body;
            }
            cast(lanes)
        }
    )*};
}

#[inline(always)]
fn truncate(x: f32) -> i32 {
    const LIMIT: f32 = pow2(30) as f32;
    if cfg!(target_arch = "aarch64") {
        return x as i32;
    }
    // Elsewhere the saturating cast does not vectorise.
    let x = if x < LIMIT { x } else { LIMIT };
    let x = if x > -LIMIT { x } else { -LIMIT };
    // SAFETY: `x` is now a number within ±2^30.
    unsafe { x.to_int_unchecked() }
}

impl Vector for Portable {
    const REGISTERS: usize = if cfg!(target_arch = "aarch64") { 8 } else { 4 };

    fn detected() -> bool {
        true
    }

    #[inline(always)]
    fn enter<R>(kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; WIDTH])
    }

    lanewise! {
        fn add(a, b): f32 = a + b;
        fn sub(a, b): f32 = a - b;
        fn mul(a, b): f32 = a * b;
        fn div(a, b): f32 = a / b;
        fn sqrt(a): f32 = a.sqrt();
        fn mul_add(a, b, c): f32 = if cfg!(target_arch = "aarch64") { a.mul_add(b, c) } else { a * b + c };
        fn min(a, b): f32 = if a < b { a } else { b };
        fn max(a, b): f32 = if a > b { a } else { b };
        fn if_at_most(a, b, then, otherwise): f32 = if a <= b { then } else { otherwise };
        fn truncate(a): f32 = f32::from_bits(truncate(a) as u32);
        fn float(a): i32 = (a as f32).to_bits() as i32;
        // A loop that sums integers would be vectorised across its terms, with gathers. Floats cannot be reordered.
        fn tally(a, b): f32 = a + if cfg!(target_arch = "aarch64") { b.trunc() } else { truncate(b) as f32 };
        fn total(a): f32 = a;
        fn and(a, b): u32 = a & b;
        fn or(a, b): u32 = a | b;
        fn xor(a, b): u32 = a ^ b;
        fn add_bits(a, b): u32 = a.wrapping_add(b);
        fn sub_bits(a, b): u32 = a.wrapping_sub(b);
        fn max_bytes(a, b): u8 = a.max(b);
    }

    #[inline(always)]
    fn half(self) -> Self {
        // Adding 2^13 times the binade leaves 10 fraction bits. Scaling by 2^112 overflows from 65536 on.
        let binade = self.binade().max(Self::splat(pow2(-14) as f32)).min(Self::splat(65536.0));
        let magic = binade.mul(Self::splat(8192.0));
        let rounded = self.abs().add(magic).sub(magic);
        rounded.mul(Self::splat(pow2(112) as f32)).mul(Self::splat(pow2(-112) as f32)).or(self.sign())
    }

    #[inline(always)]
    fn shl(self, count: u32) -> Self {
        cast(cast::<_, [u32; WIDTH]>(self).map(|lane| lane << count))
    }

    #[inline(always)]
    fn shr(self, count: u32) -> Self {
        cast(cast::<_, [u32; WIDTH]>(self).map(|lane| lane >> count))
    }

    #[inline(always)]
    fn decode(codes: &Codes) -> Self {
        let codes: Self = cast(codes.map(u32::from));
        let normal = codes.and(Self::bits(0x7f)).shl(20).add_bits(Self::bits(120 << 23));
        let subnormal = normal.add(normal).sub(Self::splat(1.0 / 64.0));
        normal.min(subnormal).or(codes.shl(24).sign())
    }

    #[inline(always)]
    fn bytes(self) -> Codes {
        cast::<_, [u32; WIDTH]>(self).map(|lane| lane as u8)
    }
}
