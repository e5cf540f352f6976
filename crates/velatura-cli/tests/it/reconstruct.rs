//! `velatura reconstruct`, on files laid out as Blender's are.

#[cfg(feature = "wgpu")]
mod cycles;
#[cfg(feature = "wgpu")]
mod files;
#[cfg(feature = "wgpu")]
mod finishing;
#[cfg(feature = "wgpu")]
mod sequences;
#[cfg(feature = "wgpu")]
mod shots;

#[cfg(not(feature = "wgpu"))]
#[test]
fn a_build_without_wgpu_says_how_to_get_it() {
    crate::user::User::new().run(1, "reconstruct shot -o clean").says(&["--features wgpu"]);
}
