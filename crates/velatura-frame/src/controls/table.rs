//! The table of controls. CONTRIBUTING.md walks through adding one.
//!
//! A row is its help, and then `name: type = default, group;`. A row of numbers ends with the range that a slider spans.

use super::choices::{MaskBlend, Noise, OffScreen, Style, Transfer};
use super::declare::declare_controls;

declare_controls! {
    /// When off, the output is the back buffer or the source, and history is dropped.
    enabled: bool = true, Network;
    /// A network input with a grade of its own: 0 none, 1 darker and flatter, 2 paler.
    style: Style = Style::Zero, Network;
    /// How much the network may change light and colour. It also scales the style's grade.
    tone: f32 = 1.0, Network, 0.0..=4.0;
    /// How much the network may change detail.
    structure: f32 = 1.0, Network, 0.0..=4.0;
    /// Lets the network treat skin apart.
    auto_mask: bool = false, Network;
    /// Structure for skin, with auto mask. A negative value follows structure.
    skin: f32 = -1.0, Network, -1.0..=4.0;
    /// How a mask and auto mask combine. With none, a mask turns auto mask off.
    mask_blend: MaskBlend = MaskBlend::None, Masks;
    /// The mix of source (0) and result (1).
    intensity: f32 = 1.0, Network, 0.0..=1.0;
    /// At 0 only brightness changes, and the source's colours stay.
    color_strength: f32 = 1.0, Network, 0.0..=1.0;
    /// The seed of the noise.
    seed: u32 = 0, Network;
    /// Adds the frame's number to the seed, or without one the count of frames since history was dropped.
    advance_seed: bool = false, History;
    /// How noise is computed. Hardware is the vendor's way, on CUDA only.
    noise: Noise = Noise::Portable, Network;
    /// What a pixel gets that was outside the previous frame.
    off_screen: OffScreen = OffScreen::Reject, History;
    /// The relative change of depth beyond which history is rejected.
    depth_tolerance: f32 = 0.1, History, 0.0..=0.5;
    /// Keeps the result off the interface, by the frame's UI images and back buffer.
    ui_correction: bool = false, Masks;

    grade {
        /// The value that becomes 0.
        black: f32 = 0.0, Grade, -0.45..=0.45;
        /// The value that becomes 1.
        white: f32 = 1.0, Grade, 0.55..=1.45;
        /// Toward blue (-1) or orange (1).
        temperature: f32 = 0.0, Grade, -1.0..=1.0;
        /// Toward magenta (-1) or green (1).
        tint: f32 = 0.0, Grade, -1.0..=1.0;
        /// In stops of the encoded value.
        exposure: f32 = 0.0, Grade, -1.0..=1.0;
        /// Flatter (-1) or steeper (1).
        contrast: f32 = 0.0, Grade, -1.0..=1.0;
        /// Brightens or darkens five zones, from the darkest to the lightest.
        zones: [f32; 5] = [0.0; 5], Grade, -1.0..=1.0;
        /// Positive values brighten the middle.
        gamma: f32 = 0.0, Grade, -1.0..=1.0;
        /// At -1 the picture is grey.
        saturation: f32 = 0.0, Grade, -1.0..=1.0;
        /// Saturation that acts most on pale colours.
        vibrance: f32 = 0.0, Grade, -1.0..=1.0;
    }

    /// Multiplies the red, green and blue of the graded result, in linear light.
    gain: [f32; 3] = [1.0; 3], Grade, 0.0..=2.0;
    /// For HDR: the scene value that the network sees as white.
    paper_white: f32 = 1.0, Encoding, 0.05..=4.0;
    /// For HDR: brightens what the network sees, in stops. The output keeps the scene's exposure.
    hdr_exposure: f32 = 0.0, Encoding, -6.0..=6.0;
    /// How the edit is enlarged from a working scale.
    transfer: Transfer = Transfer::Guided, Scale;
    /// The tone of every pass after the first.
    later_tone: f32 = 0.0, Scale, 0.0..=4.0;
}
