//! The images that go with every frame: the control mask and the interface. Also the rectangle to render.

use super::controls::MASKS;
use super::list;
use super::picture::view;
use anyhow::{Result, ensure};
use std::borrow::Cow;
use std::path::PathBuf;
use velatura::Frame;
use velatura_media::Samples;
use velatura_media::image::{Alpha, Choice, Image};

#[derive(clap::Args)]
#[group(id = "overlays")]
#[command(next_help_heading = MASKS)]
pub struct Flags {
    /// An image stretched over the picture: red scales intensity, green tone, blue structure
    #[arg(long, value_name = "IMAGE")]
    mask: Option<PathBuf>,
    /// Render only this rectangle, and pass the rest through
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = list::<u32, 4>)]
    rect: Option<[u32; 4]>,
    /// An interface whose alpha shields the picture from the result
    #[arg(long, value_name = "IMAGE")]
    ui: Option<PathBuf>,
    /// The interface's coverage as a grey image, in place of the alpha of --ui
    #[arg(long, value_name = "IMAGE")]
    ui_alpha: Option<PathBuf>,
    /// The picture with the interface drawn on it, to which the change is added
    #[arg(long, value_name = "IMAGE")]
    back_buffer: Option<PathBuf>,
}

impl Flags {
    fn files(&self) -> [&Option<PathBuf>; 4] {
        [&self.mask, &self.ui, &self.ui_alpha, &self.back_buffer]
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files().into_iter().flatten()
    }

    /// Any image of the interface turns UI correction on.
    pub fn has_interface(&self) -> bool {
        self.files()[1..].iter().any(|file| file.is_some())
    }

    /// Whether there is a flag that video cannot follow.
    pub fn needs_stills(&self) -> bool {
        self.rect.is_some() || self.back_buffer.is_some()
    }

    /// The part of a picture that is rendered: x, y, width and height.
    pub fn rect(&self, width: usize, height: usize) -> Result<[u32; 4]> {
        let rect @ [x, y, across, down] = self.rect.unwrap_or([0, 0, width as u32, height as u32]);
        let fits =
            |start: u32, length: u32, all: usize| length > 0 && u64::from(start) + u64::from(length) <= all as u64;
        ensure!(
            fits(x, across, width) && fits(y, down, height),
            "--rect {x},{y},{across},{down} is empty or does not lie inside the {width}x{height} picture"
        );
        Ok(rect)
    }
}

/// The mask, the interface, its alpha and the back buffer.
pub struct Overlays([Option<Image>; 4]);

/// The overlays for pictures of one size.
pub struct Fitted<'a>([Option<Cow<'a, Image>>; 4]);

impl Overlays {
    pub fn open(flags: &Flags) -> Result<Self> {
        let [mask, ui, ui_alpha, back_buffer] =
            flags.files().map(|path| path.as_ref().map(|path| Image::open(path, &Choice::default())).transpose());
        let ui = ui?;
        ensure!(
            flags.ui_alpha.is_some() || ui.as_ref().is_none_or(|ui| ui.alpha != Alpha::None),
            "--ui has no alpha, so it would shield the whole picture; give a grey image of its coverage as --ui-alpha"
        );
        Ok(Self([mask?, ui, ui_alpha?, back_buffer?]))
    }

    /// Each overlay's part that lies over `rect` of a picture.
    pub fn fit(&self, width: usize, height: usize, rect: [u32; 4]) -> Result<Fitted<'_>> {
        if let Some(back) = &self.0[3] {
            let (across, down) = (back.width, back.height);
            ensure!(
                (across, down) == (width, height),
                "--back-buffer is {across}x{down}, and must be {width}x{height}"
            );
        }
        let [left, top, across, down] = rect.map(|value| value as usize);
        let part = |image: &Image| {
            let nearest = |at: usize, from: usize, to: usize| (2 * at + 1) * to / (2 * from);
            let pixels = Samples::from_fn(image.samples.depth(), across * down, &|index| {
                let x = nearest(left + index % across, width, image.width);
                image.samples.get(nearest(top + index / across, height, image.height) * image.width + x)
            });
            Image::new(across, down, pixels)
        };
        let whole = (across, down) == (width, height);
        let fit = |image| if whole { Cow::Borrowed(image) } else { Cow::Owned(part(image)) };
        Ok(Fitted(self.0.each_ref().map(|image| image.as_ref().map(fit))))
    }
}

impl Fitted<'_> {
    pub fn attach<'a>(&'a self, frame: &mut Frame<'a>) -> Result<()> {
        let slots = [&mut frame.mask, &mut frame.ui, &mut frame.ui_alpha, &mut frame.back_buffer];
        for (slot, image) in slots.into_iter().zip(&self.0) {
            *slot = image.as_ref().map(|image| view(&image.samples, image.width, image.height)).transpose()?;
        }
        Ok(())
    }
}
