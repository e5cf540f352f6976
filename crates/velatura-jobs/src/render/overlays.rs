//! The images that go with every frame: the control mask and the interface. Also the rectangle to render.

use crate::Result;
use crate::error::refuse;
use crate::settings::Settings;
use std::borrow::Cow;
use std::path::PathBuf;
use velatura::Frame;
use velatura_media::Samples;
use velatura_media::image::{Alpha, Choice, Image};

/// The part of a picture of this size that is rendered: x, y, width and height.
pub fn rect_within(settings: &Settings, [width, height]: [usize; 2]) -> Result<[u32; 4]> {
    let rect @ [x, y, across, down] = settings.rect.unwrap_or([0, 0, width as u32, height as u32]);
    let fits = |start: u32, length: u32, all: usize| length > 0 && u64::from(start) + u64::from(length) <= all as u64;
    if !fits(x, across, width) || !fits(y, down, height) {
        refuse!("`rect={x},{y},{across},{down}` is empty or does not lie inside the {width}x{height} picture");
    }
    Ok(rect)
}

/// Each of the images, or a part of each.
pub struct Overlays<'a> {
    mask: Option<Cow<'a, Image>>,
    ui: Option<Cow<'a, Image>>,
    ui_alpha: Option<Cow<'a, Image>>,
    back_buffer: Option<Cow<'a, Image>>,
}

impl Overlays<'_> {
    pub fn open(settings: &Settings) -> Result<Self> {
        let open = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| Image::open(path, &Choice::default()).map(Cow::<Image>::Owned)).transpose()
        };
        let ui = open(&settings.ui)?;
        if settings.ui_alpha.is_none() && ui.as_ref().is_some_and(|ui| ui.alpha == Alpha::None) {
            refuse!(
                "`ui` has no alpha, so it would shield the whole picture; give a grey image of its coverage as \
                 `ui_alpha`"
            );
        }
        Ok(Self {
            mask: open(&settings.mask)?,
            ui,
            ui_alpha: open(&settings.ui_alpha)?,
            back_buffer: open(&settings.back_buffer)?,
        })
    }

    /// The part of each that lies over `rect` of a picture of this size.
    pub fn fit<'a>(&'a self, size @ [width, height]: [usize; 2], rect: [u32; 4]) -> Result<Overlays<'a>> {
        if let Some(back) = &self.back_buffer
            && [back.width, back.height] != size
        {
            refuse!("`back_buffer` is {}x{}, and must be {width}x{height}", back.width, back.height);
        }
        let fit = |image: &'a Option<Cow<Image>>| image.as_deref().map(|image| part_over(image, size, rect));
        Ok(Overlays {
            mask: fit(&self.mask),
            ui: fit(&self.ui),
            ui_alpha: fit(&self.ui_alpha),
            back_buffer: fit(&self.back_buffer),
        })
    }

    pub fn attach<'a>(&'a self, frame: &mut Frame<'a>) -> Result<()> {
        let view = |image: &'a Option<Cow<Image>>| image.as_deref().map(Image::view).transpose();
        frame.mask = view(&self.mask)?;
        frame.ui = view(&self.ui)?;
        frame.ui_alpha = view(&self.ui_alpha)?;
        frame.back_buffer = view(&self.back_buffer)?;
        Ok(())
    }
}

/// What lies over `rect` when `image` is stretched over a picture of this size.
fn part_over(image: &Image, [width, height]: [usize; 2], rect: [u32; 4]) -> Cow<'_, Image> {
    let [left, top, across, down] = rect.map(|value| value as usize);
    if [across, down] == [width, height] {
        return Cow::Borrowed(image);
    }
    let nearest = |at: usize, from: usize, to: usize| (2 * at + 1) * to / (2 * from);
    let pixels = Samples::from_fn(image.samples.depth(), across * down, &|index| {
        let x = nearest(left + index % across, width, image.width);
        let y = nearest(top + index / across, height, image.height);
        image.samples.get(y * image.width + x)
    });
    Cow::Owned(Image::new(across, down, pixels))
}
