//! The controls of a frame.

use crate::boundary::{Result, Versioned, choose, init};
use crate::constants::VelaturaStatus;
use velatura::Controls;
use velatura::tools::Named;

/// What a user can turn. Any of it may change between frames, at no cost. Switches are 0 for off.
#[repr(C)]
pub struct VelaturaControls {
    pub struct_size: u32,
    /// When off, the output is the back buffer or the colour, and history is dropped.
    pub enabled: u32,
    /// 0, 1 or 2: a network input and a grade.
    pub style: u32,
    /// How much the network may change light and colour.
    pub tone: f32,
    /// How much the network may change detail.
    pub structure: f32,
    /// Lets the network treat skin apart.
    pub auto_mask: u32,
    /// Structure for skin, with auto mask. A negative value follows `structure`.
    pub skin: f32,
    /// VELATURA_MASK_BLEND_*.
    pub mask_blend: u32,
    /// The mix of source (0) and result (1).
    pub intensity: f32,
    /// At 0 only brightness changes.
    pub color_strength: f32,
    pub seed: u32,
    /// Adds the frame's index to the seed, or without one the count of frames since history was dropped.
    pub advance_seed: u32,
    /// VELATURA_NOISE_*.
    pub noise: u32,
    /// VELATURA_OFF_SCREEN_*.
    pub off_screen: u32,
    /// The relative change of depth beyond which history is rejected.
    pub depth_tolerance: f32,
    /// Keeps the result off the interface, by the frame's `ui`, `ui_alpha` and `back_buffer`.
    pub ui_correction: u32,
    /// The grade, from here to `vibrance`, in the order applied. All are neutral at 0, but `white` at 1.
    pub black: f32,
    pub white: f32,
    pub temperature: f32,
    pub tint: f32,
    pub exposure: f32,
    pub contrast: f32,
    pub zones: [f32; 5],
    pub gamma: f32,
    pub saturation: f32,
    pub vibrance: f32,
    /// Multiplies the graded result in linear light.
    pub gain: [f32; 3],
    /// For HDR: the scene value that the network sees as white.
    pub paper_white: f32,
    /// For HDR: brightens what the network sees, in stops.
    pub hdr_exposure: f32,
    /// VELATURA_TRANSFER_*.
    pub transfer: u32,
    /// The tone of every pass after the first.
    pub later_tone: f32,
}

// SAFETY: it starts with its size, and holds only numbers.
unsafe impl Versioned for VelaturaControls {
    const NAME: &str = "VelaturaControls";
    const FIRST_SIZE: usize = 148;
}

/// Writes both ways between the two structs, from one list of their fields.
macro_rules! mirror {
    (same: $($same:ident),+; switches: $($switch:ident),+; grade: $($grade:ident),+; choices: $($choice:ident),+) => {
        impl Default for VelaturaControls {
            fn default() -> Self {
                let controls = Controls::default();
                Self {
                    struct_size: size_of::<Self>() as u32,
                    $($same: controls.$same,)+
                    $($switch: controls.$switch.into(),)+
                    $($grade: controls.grade.$grade,)+
                    $($choice: controls.$choice as u32,)+
                }
            }
        }

        impl VelaturaControls {
            pub fn resolve(&self) -> Result<Controls> {
                let mut controls = Controls::default();
                $(controls.$same = self.$same;)+
                $(controls.$switch = self.$switch != 0;)+
                $(controls.grade.$grade = self.$grade;)+
                $(controls.$choice = choose(stringify!($choice), self.$choice, Named::ALL)?;)+
                Ok(controls)
            }
        }
    };
}

mirror! {
    same: tone, structure, skin, intensity, color_strength, seed, depth_tolerance, gain, paper_white, hdr_exposure,
        later_tone;
    switches: enabled, auto_mask, advance_seed, ui_correction;
    grade: black, white, temperature, tint, exposure, contrast, zones, gamma, saturation, vibrance;
    choices: style, mask_blend, noise, off_screen, transfer
}

/// Fills in the defaults. `size` is `sizeof(VelaturaControls)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn velatura_controls_init(controls: *mut VelaturaControls, size: usize) -> VelaturaStatus {
    // SAFETY: the header's rule for pointers.
    unsafe { init(controls, size) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura::control::{Control, Kind};

    /// Fields may only be added at the end, so these offsets hold for ever.
    #[test]
    fn released_fields_stay_where_they_are() {
        use std::mem::offset_of;
        assert_eq!(offset_of!(VelaturaControls, seed), 40);
        assert_eq!(offset_of!(VelaturaControls, black), 64);
        assert_eq!(offset_of!(VelaturaControls, gain), 120);
        assert_eq!(offset_of!(VelaturaControls, later_tone) + 4, VelaturaControls::FIRST_SIZE);
    }

    /// The controls that the struct gives with one of its words after `struct_size` set to `bits`.
    fn with_word(word: usize, bits: u32) -> Option<Controls> {
        let mut changed = VelaturaControls::default();
        assert!(4 * (word + 1) <= size_of_val(&changed));
        // SAFETY: the word lies inside the struct, which is valid with any bytes.
        unsafe { std::ptr::from_mut(&mut changed).cast::<u32>().add(word).write(bits) };
        changed.resolve().ok()
    }

    #[test]
    fn the_struct_reaches_every_control_and_every_choice() {
        assert_eq!(VelaturaControls::default().resolve().ok(), Some(Controls::default()));
        let words = 1..size_of::<VelaturaControls>() / 4;
        let reached: Vec<Controls> =
            words.flat_map(|word| (0..16).filter_map(move |bits| with_word(word, bits))).collect();
        for control in Control::all() {
            let mut values: Vec<_> = reached.iter().map(|controls| control.get(controls).to_string()).collect();
            values.sort();
            values.dedup();
            let least = match control.kind {
                Kind::Choice(words) => words.len(),
                Kind::Whole { max } => 1 + max.min(15) as usize,
                _ => 2,
            };
            assert!(values.len() >= least, "add {} at the end of VelaturaControls, with all its values", control.name);
        }
    }
}
