//! The matrix unit itself. Its instructions have no stable intrinsics, so they are in assembly.

use crate::kernels::SLAB;
use crate::simd::{Row, WIDTH};
use std::arch::asm;
use std::arch::x86_64::__cpuid_count;
use std::marker::PhantomData;
use std::sync::LazyLock;

/// A row of 32 bfloats for each output.
pub type Weights = [Row; WIDTH];
/// A slab of `T` tiles. A lane holds the bfloats of two input channels.
pub type Inputs<const T: usize> = [[Row; T]; SLAB / 2];

pub trait Unit: Copy {
    /// Adds the products of `S` slabs to the sums of 16 outputs. There are 1, 2 or 4 tiles.
    fn accumulate<const T: usize, const S: usize>(
        self,
        weights: &[Weights; S],
        inputs: &[Inputs<T>; S],
        sums: &mut [[Row; T]; WIDTH],
    );
}

/// Proof that this process may use the unit.
#[derive(Clone, Copy)]
pub struct Hardware(());

/// Proof that this thread's registers have the shape of [`SHAPE`].
#[derive(Clone, Copy)]
pub struct Configured(PhantomData<*const ()>);

/// The operand of `ldtilecfg`.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
struct Shape {
    palette: u8,
    reserved: [u8; 15],
    row_bytes: [u16; 16],
    rows: [u8; 16],
}

/// All eight registers hold 16 rows.
const SHAPE: Shape = Shape {
    palette: 1,
    reserved: [0; 15],
    row_bytes: [64, 64, 64, 64, 64, 64, 64, 64, 0, 0, 0, 0, 0, 0, 0, 0],
    rows: [16, 16, 16, 16, 16, 16, 16, 16, 0, 0, 0, 0, 0, 0, 0, 0],
};

impl Hardware {
    pub fn get() -> Option<Self> {
        static IS_GRANTED: LazyLock<bool> = LazyLock::new(|| is_present() && ask_linux());
        IS_GRANTED.then_some(Self(()))
    }

    /// Another library may have shaped the registers since the last call. Looking is far quicker than shaping them.
    #[inline]
    pub fn configured(self) -> Configured {
        let mut shape = Shape::default();
        // SAFETY: the unit may be used, both operands have 64 bytes, and no compiled code keeps anything in it.
        unsafe {
            asm!("sttilecfg [{}]", in(reg) &raw mut shape, options(nostack, preserves_flags));
            if shape != SHAPE {
                asm!("ldtilecfg [{}]", in(reg) &SHAPE, options(nostack, preserves_flags, readonly));
            }
        }
        Configured(PhantomData)
    }
}

fn is_present() -> bool {
    const BF16_AND_TILE: u32 = 1 << 22 | 1 << 24;
    #[allow(unused_unsafe, reason = "newer compilers know this to be safe")]
    // SAFETY: every x86-64 processor has CPUID.
    let (last_leaf, features) = unsafe { (__cpuid_count(0, 0).eax, __cpuid_count(7, 0).edx) };
    last_leaf >= 7 && features & BF16_AND_TILE == BF16_AND_TILE
}

/// Linux saves the unit's registers only for a process that has asked, and ends any other that uses them.
fn ask_linux() -> bool {
    const ARCH_REQ_XCOMP_PERM: libc::c_long = 0x1023;
    const XFEATURE_XTILEDATA: libc::c_long = 18;
    // SAFETY: this request takes no pointer.
    unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) == 0 }
}

impl Unit for Configured {
    #[inline(always)]
    fn accumulate<const T: usize, const S: usize>(
        self,
        weights: &[Weights; S],
        inputs: &[Inputs<T>; S],
        sums: &mut [[Row; T]; WIDTH],
    ) {
        // SAFETY: each load and store takes 16 rows, at the stride of its array, and steps from slab to slab `S` times.
        // So all stay inside the arguments.
        unsafe {
            asm!(
                // Registers 0 to 3 hold each tile's sums, 4 the weights, and 5 to 7 the inputs.
                "tileloadd tmm0, [{sums} + {stride}]",
                ".if {tiles} > 1",
                "tileloadd tmm1, [{sums} + {stride} + 64]",
                ".endif",
                ".if {tiles} > 2",
                "tileloadd tmm2, [{sums} + {stride} + 128]",
                "tileloadd tmm3, [{sums} + {stride} + 192]",
                ".endif",

                ".rept {slabs}",
                "tileloadd tmm4, [{weights} + {row}]",
                "tileloadd tmm5, [{inputs} + {stride}]",
                "tdpbf16ps tmm0, tmm4, tmm5",
                ".if {tiles} > 1",
                "tileloadd tmm6, [{inputs} + {stride} + 64]",
                "tdpbf16ps tmm1, tmm4, tmm6",
                ".endif",
                ".if {tiles} > 2",
                "tileloadd tmm7, [{inputs} + {stride} + 128]",
                "tdpbf16ps tmm2, tmm4, tmm7",
                "tileloadd tmm5, [{inputs} + {stride} + 192]",
                "tdpbf16ps tmm3, tmm4, tmm5",
                ".endif",
                "add {weights}, {weights_bytes}",
                "add {inputs}, {inputs_bytes}",
                ".endr",

                "tilestored [{sums} + {stride}], tmm0",
                ".if {tiles} > 1",
                "tilestored [{sums} + {stride} + 64], tmm1",
                ".endif",
                ".if {tiles} > 2",
                "tilestored [{sums} + {stride} + 128], tmm2",
                "tilestored [{sums} + {stride} + 192], tmm3",
                ".endif",

                weights = inout(reg) weights.as_ptr() => _,
                inputs = inout(reg) inputs.as_ptr() => _,
                sums = in(reg) sums.as_mut_ptr(),
                row = in(reg) size_of::<Row>(),
                stride = in(reg) size_of::<[Row; T]>(),
                tiles = const T,
                slabs = const S,
                weights_bytes = const size_of::<Weights>(),
                inputs_bytes = const size_of::<Inputs<T>>(),
                out("tmm0") _, out("tmm1") _, out("tmm2") _, out("tmm3") _,
                out("tmm4") _, out("tmm5") _, out("tmm6") _, out("tmm7") _,
                options(nostack),
            );
        }
    }
}

/// What the instructions are documented to do.
#[cfg(test)]
#[derive(Clone, Copy)]
pub struct Model;

#[cfg(test)]
impl Unit for Model {
    fn accumulate<const T: usize, const S: usize>(
        self,
        weights: &[Weights; S],
        inputs: &[Inputs<T>; S],
        sums: &mut [[Row; T]; WIDTH],
    ) {
        let bfloats = |pair: f32| [pair.to_bits() << 16, pair.to_bits() & 0xffff_0000].map(f32::from_bits);
        for (weights, inputs) in weights.iter().zip(inputs) {
            for (weights, sums) in weights.iter().zip(&mut *sums) {
                for ([even, odd], inputs) in weights.0.map(bfloats).into_iter().zip(inputs) {
                    let lanes = bytemuck::cast_slice_mut::<Row, f32>(sums).iter_mut();
                    for (sum, &pair) in lanes.zip(bytemuck::cast_slice(inputs)) {
                        *sum += even * bfloats(pair)[0] + odd * bfloats(pair)[1];
                    }
                }
            }
        }
    }
}
