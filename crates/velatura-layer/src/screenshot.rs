//! A frame as two PNG files, before and after.

use crate::guest::Guest;
use crate::panel::Panel;
use crate::pixels::Converter;
use anyhow::Context;
use std::io::BufWriter;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};
use velatura::pass::wgpu::{self, BufferUsages};

/// Submits a copy of both textures. It arrives with a later frame, and is saved on a thread of its own.
pub fn take(guest: &Guest, converter: &Converter, color: &wgpu::TextureView, result: &wgpu::TextureView) {
    let size = color.texture().size();
    let bytes = 2 * 4 * u64::from(size.width) * u64::from(size.height);
    let pair = guest.buffer("screenshots", bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let readable = guest.buffer("screenshots", bytes, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    guest.submit(|encoder| {
        converter.snapshot(encoder, &pair, color, result);
        encoder.copy_buffer_to_buffer(&pair, 0, &readable, 0, bytes);
    });
    // The thread gets plain bytes, since it may outlive the device.
    readable.clone().map_async(wgpu::MapMode::Read, .., move |mapped| {
        Panel::attempt(|| {
            mapped?;
            let pair = readable.get_mapped_range(..)?.to_vec();
            std::thread::Builder::new().spawn(move || Panel::attempt(|| save_pair(&pair, size)))?;
            Ok(())
        });
    });
}

fn save_pair(pair: &[u8], size: wgpu::Extent3d) -> anyhow::Result<()> {
    let Some(panel) = Panel::get() else { return Ok(()) };
    let folder = panel.folders.screenshots();
    let stem = format!("{}-{}", panel.program.name(), SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis());
    for (picture, side) in pair.chunks(pair.len() / 2).zip(["before", "after"]) {
        let path = folder.join(format!("{stem}-{side}.png"));
        save(picture, size, &folder, &path).with_context(|| format!("cannot write {}", path.display()))?;
        panel.note(format!("saved {}", path.display()));
    }
    Ok(())
}

fn save(rgba: &[u8], size: wgpu::Extent3d, folder: &Path, path: &Path) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    let mut encoder = png::Encoder::new(BufWriter::new(&file), size.width, size.height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgba)?;
    writer.finish()?;
    file.persist_noclobber(path)?;
    Ok(())
}
