//! Gives every block noise to work on. On a small field a real signal would fade to a few codes on its way down.

use velatura_net::{Engine, EngineError, Probe, f16};

/// Chooses the magnitude of a code, from its index in its tensor and a random byte.
pub type Magnitude = fn(usize, u8) -> u8;

/// From 1/8 to 2, as in a real run.
pub const USUAL: Magnitude = |_, random| 0x20 + random % 0x20;
/// Each run of 1024 codes is subnormal, small, usual or of any size.
pub const EVERY_SIZE: Magnitude = |index, random| random % [0x08, 0x20, 0x40, 0x7f][index / 1024 % 4];

/// An engine that replaces each boundary by the same noise, once the probe has seen it.
pub struct OnNoise<'a>(pub &'a mut dyn Engine, pub Magnitude);

impl Engine for OnNoise<'_> {
    fn run(&mut self, lanes: &[f16], head: &mut [f16]) -> Result<(), EngineError> {
        self.capture(lanes, head, &mut |_, _| {})
    }

    fn capture(&mut self, lanes: &[f16], head: &mut [f16], probe: Probe<'_>) -> Result<(), EngineError> {
        let magnitude = self.1;
        let mut state = 1_u64;
        self.0.capture(lanes, head, &mut |boundary, codes| {
            probe(boundary, codes);
            for (index, code) in codes.iter_mut().enumerate() {
                state = state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
                let [sign, random, ..] = state.to_be_bytes();
                *code = sign & 0x80 | magnitude(index, random);
            }
        })
    }
}
