//! A user in front of a window that exists only as a texture.

use eframe::egui::{self, Event, Key, Modifiers, PointerButton, Pos2, Rect};
use eframe::egui_wgpu::{Renderer, RendererOptions, ScreenDescriptor};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tempfile::TempDir;
use velatura::Backend;
use velatura_media::Samples;
use velatura_media::image::{Choice, Format, Image, Save};
use velatura_studio::{Gpu, Options, Origin, Studio};
use velatura_wgpu::Adapter;

const SIZE: [u32; 2] = [1408, 680];
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
pub const PANELS: [&str; 3] = ["Left panel", "Middle panel", "Right panel"];

static GPU: LazyLock<Option<Mutex<Gpu>>> =
    LazyLock::new(|| Some(Mutex::new(pollster::block_on(Gpu::open(Adapter::list().first()?.inner())).unwrap())));

/// A still scene of a few pixels, on the CPU.
pub fn options(scene: &str) -> Options {
    let mut options = Options::default();
    (options.origin, options.size, options.paused, options.time) =
        (Origin::Scene(scene.into()), Some([48, 36]), true, 3.0);
    (options.settings.model, options.settings.backend) = (Some("built-in-1".into()), Backend::Cpu);
    options
}

pub struct User {
    pub window: Harness<'static, Option<Studio>>,
    folder: TempDir,
    /// A device has one error handler, so users take turns.
    gpu: MutexGuard<'static, Gpu>,
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

impl User {
    /// Without an adapter, the test says that it was skipped; in CI, it fails.
    pub fn new(options: Options) -> Option<Self> {
        let Some(gpu) = GPU.as_ref() else {
            velatura_net::check::skip::no_adapter();
            return None;
        };
        let gpu = gpu.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = gpu.clone();
        let show = move |ui: &mut egui::Ui, studio: &mut Option<Studio>| {
            studio.get_or_insert_with(|| Studio::new(ui.ctx(), shared.clone(), FORMAT, options.clone())).show(ui);
        };
        let window =
            Harness::builder().with_size(SIZE.map(|side| side as f32)).with_max_steps(1).build_ui_state(show, None);
        let mut user = Self { window, folder: TempDir::new().unwrap(), gpu };
        user.settle();
        Some(user)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    #[track_caller]
    pub fn wait_until(&mut self, holds: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            assert!(start.elapsed() < Duration::from_secs(900), "the window is stuck:\n{:?}", self.window);
            std::thread::sleep((start.elapsed() / 4).clamp(Duration::from_millis(5), Duration::from_millis(100)));
            self.window.step();
        }
    }

    /// Waits until the window has caught up with all that was done to it.
    pub fn settle(&mut self) {
        for _ in 0..2 {
            self.window.step();
            self.wait_until(|user| !user.window.state().as_ref().unwrap().is_busy());
        }
        self.window.step();
        assert!(!self.reads("GPU failed"), "{:?}", self.window);
    }

    pub fn reads(&self, text: &str) -> bool {
        self.count(text) > 0
    }

    pub fn count(&self, text: &str) -> usize {
        self.window.query_all_by_label_contains(text).count()
    }

    pub fn rect(&self, label: &str) -> Rect {
        self.window.get_by_label(label).rect()
    }

    /// The text of a field.
    pub fn value(&self, label: &str) -> String {
        self.window.get_by_label(label).value().unwrap()
    }

    /// Where a slider stands.
    pub fn number(&self, label: &str) -> f64 {
        self.window.get_by_role_and_label(egui::Role::Slider, label).accesskit_node().numeric_value().unwrap()
    }

    /// Presses **Copy as command**, and gives the words on the clipboard.
    pub fn copy_command(&mut self) -> Vec<String> {
        self.window.get_by_label("Copy as command").click();
        self.window.step();
        let commands = self.window.output().platform_output.commands.clone();
        let [egui::OutputCommand::CopyText(line)] = &commands[..] else { panic!("nothing was copied") };
        self.settle();
        assert!(self.reads(line), "the command is shown");
        shlex::split(line).unwrap()
    }

    pub fn click(&mut self, label: &str) {
        self.window.get_all_by_label(label).last().unwrap().click();
        self.settle();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.window.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Replaces the text of a field.
    pub fn type_into(&mut self, label: &str, text: &str) {
        self.window.get_by_label(label).focus();
        self.window.step();
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.window.event(Event::Text(text.into()));
        self.settle();
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        for event in [
            Event::PointerMoved(from),
            button(from, true),
            Event::PointerMoved(from.lerp(to, 0.5)),
            Event::PointerMoved(to),
            button(to, false),
            Event::PointerGone,
        ] {
            self.window.event(event);
        }
        self.settle();
    }

    /// Drags a slider's knob to a share of its track.
    pub fn slide(&mut self, label: &str, share: f32) {
        let track = self.window.get_by_role_and_label(egui::Role::Slider, label).rect();
        self.drag(track.center(), track.lerp_inside([share, 0.5]));
    }

    pub fn drop_file(&mut self, name: &str) {
        let file = Arc::new(Dropped(self.path(name)));
        self.window.input_mut().dropped_files.push(file);
        self.settle();
    }

    /// Fills in the dialog that is open, and confirms it.
    pub fn save_as(&mut self, name: &str) {
        self.type_into("Path", self.path(name).to_str().unwrap());
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn write_photo(&self, name: &str, [width, height]: [usize; 2]) {
        let pixel =
            |index: usize| [(index % width * 5) as u8, (index / width * 7) as u8, (index * 37 % 200) as u8, 255];
        let image = Image::new(width, height, Samples::U8((0..width * height).map(pixel).collect()));
        image.save(&self.path(name), Save { format: Format::Png, quality: 95, overwrite: false }).unwrap();
    }

    pub fn image(&self, name: &str) -> Image {
        Image::open(&self.path(name), &Choice::default()).unwrap()
    }

    /// The pixels of the three panels.
    pub fn panels(&self) -> [Vec<u8>; 3] {
        let all = self.paint();
        PANELS.map(|label| crop(&all, self.rect(label)))
    }

    pub fn picture(&self) -> Vec<u8> {
        crop(&self.paint(), self.rect("Picture"))
    }

    /// The window's pictures as eframe paints them, without the widgets over them.
    fn paint(&self) -> Vec<u8> {
        let (Gpu { device, queue, .. }, [width, height]) = (&*self.gpu, SIZE);
        let shapes = self.window.output().shapes.iter().filter(|it| matches!(it.shape, egui::Shape::Callback(_)));
        let jobs = self.window.ctx.tessellate(shapes.cloned().collect(), 1.0);
        let target = device.create_texture(&wgpu::TextureDescriptor {
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            view_formats: &[],
            sample_count: 1,
            mip_level_count: 1,
            label: None,
        });
        let (view, mut encoder) =
            (target.create_view(&Default::default()), device.create_command_encoder(&Default::default()));
        let colour = wgpu::RenderPassColorAttachment {
            view: &view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(colour)],
            ..Default::default()
        });
        let screen = ScreenDescriptor { size_in_pixels: SIZE, pixels_per_point: 1.0 };
        Renderer::new(device, FORMAT, RendererOptions::default()).render(&mut pass.forget_lifetime(), &jobs, &screen);
        let (size, usage) =
            (u64::from(4 * width * height), wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
        let buffer =
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width), ..Default::default() };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            target.size(),
        );
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., Result::unwrap);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        buffer.get_mapped_range(..).unwrap().to_vec()
    }
}

fn crop(all: &[u8], rect: Rect) -> Vec<u8> {
    let rows = all.chunks(4 * SIZE[0] as usize).skip(rect.top() as usize).take(rect.height() as usize);
    rows.flat_map(|row| &row[4 * rect.left() as usize..][..4 * rect.width() as usize]).copied().collect()
}

/// The largest difference of two bytes.
pub fn distance(a: &[u8], b: &[u8]) -> u8 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

/// Which panels differ by more than rounding.
pub fn changed(before: &[Vec<u8>; 3], after: &[Vec<u8>; 3]) -> [bool; 3] {
    [0, 1, 2].map(|panel| distance(&before[panel], &after[panel]) > 1)
}
