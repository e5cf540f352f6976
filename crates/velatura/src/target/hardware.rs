//! What the machine may have that no back end reaches. It decides only whether a note is worth giving.

use std::fs::{self, DirEntry};
use std::path::Path;

const NVIDIA: &str = "0x10de";
/// The start of the PCI class of display controllers.
const DISPLAY: &str = "0x03";

/// Whether Linux lists an NVIDIA card, with or without a driver. Other systems install the driver with the card.
pub(super) fn has_nvidia_card() -> bool {
    lists_nvidia_card(Path::new("/sys/bus/pci/devices"))
}

/// Every Windows or Apple machine may have one. On Linux a GPU has a render node, or is WSL's or NVIDIA's.
#[cfg(not(feature = "wgpu"))]
pub(super) fn may_have_gpu() -> bool {
    let is_render_node = |entry: DirEntry| entry.file_name().to_string_lossy().starts_with("renderD");
    !cfg!(target_os = "linux")
        || entries(Path::new("/dev/dri")).any(is_render_node)
        || Path::new("/dev/dxg").exists()
        || has_nvidia_card()
}

fn lists_nvidia_card(pci_devices: &Path) -> bool {
    entries(pci_devices).any(|device| {
        let property = |name| fs::read_to_string(device.path().join(name)).unwrap_or_default();
        property("vendor").trim() == NVIDIA && property("class").starts_with(DISPLAY)
    })
}

/// None, if the directory cannot be read.
fn entries(directory: &Path) -> impl Iterator<Item = DirEntry> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_nvidias_display_controllers_count() {
        let bus = tempfile::TempDir::new().unwrap();
        let plug = |slot: &str, vendor: &str, class: &str| {
            let device = bus.path().join(slot);
            fs::create_dir(&device).unwrap();
            fs::write(device.join("vendor"), vendor).unwrap();
            fs::write(device.join("class"), class).unwrap();
        };
        plug("intel-graphics", "0x8086\n", "0x030000\n");
        plug("nvidia-sound", "0x10de\n", "0x040300\n");
        assert!(!lists_nvidia_card(bus.path()) && !lists_nvidia_card(&bus.path().join("absent")));
        plug("nvidia-3d", "0x10de\n", "0x030200\n");
        assert!(lists_nvidia_card(bus.path()));
    }
}
