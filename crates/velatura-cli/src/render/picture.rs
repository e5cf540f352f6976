//! One decoded picture through the renderer, and its result into a file.

use super::Args;
use super::controls::{is_graded, tints};
use super::overlays::Overlays;
use super::passes::{Guides, Sources, Timeline};
use super::plan::Job;
use super::report::Done;
use super::session::Session;
use anyhow::{Context, Result, anyhow, bail};
use velatura::{Encoding, Frame, ImageMut, tools};
use velatura_media::compare::{self, Layout, Stage};
use velatura_media::image::{Alpha, Choice, Format, Image, Save};
use velatura_media::{Samples, with_pixels};

const JPEG_QUALITY: u8 = 95;

pub fn format(samples: &Samples) -> velatura::Format {
    use velatura::Format::{Rgba8, Rgba16, RgbaF16, RgbaF32};
    [Rgba8, Rgba16, RgbaF16, RgbaF32][samples.depth() as usize]
}

pub fn view(samples: &Samples, width: usize, height: usize) -> Result<velatura::Image<'_>> {
    let format = format(samples);
    Ok(
        with_pixels!(samples, pixels => velatura::Image::new(pixels.as_flattened(), width as u32, height as u32, format))?,
    )
}

pub fn view_mut(samples: &mut Samples, width: usize, height: usize) -> Result<ImageMut<'_>> {
    let format = format(samples);
    Ok(with_pixels!(samples, pixels => ImageMut::new(pixels.as_flattened_mut(), width as u32, height as u32, format))?)
}

/// A picture that is ready to render.
pub struct Loaded {
    pub image: Image,
    guides: Guides,
}

/// A picture and its renderings, in the renderer's primaries.
pub struct Rendered {
    image: Image,
    result: Samples,
    ungraded: Option<Samples>,
    history: bool,
    /// How the renderings were enlarged, if they are larger than the picture.
    enlargement: Option<Enlargement>,
}

/// All that decides a picture's plain enlargement.
struct Enlargement {
    /// The new size of the whole frame, which in OpenEXR is the display window, and that of the pixels.
    frame: [usize; 2],
    size: [usize; 2],
    encoding: Encoding,
    alpha: velatura::Alpha,
}

impl Enlargement {
    /// The picture as the network got it, with its metadata. A result is measured against it, and saved in its place.
    fn apply(&self, image: Image) -> Result<Image> {
        let [width, height] = self.size;
        let mut samples = Samples::zeroed(image.samples.depth(), width * height);
        let source = view(&image.samples, image.width, image.height)?;
        tools::upscale(&source, self.encoding, self.alpha, &mut view_mut(&mut samples, width, height)?);
        image.enlarged(self.frame, samples).map_err(|cause| anyhow!(cause))
    }
}

pub fn load(args: &Args, sources: &Sources, job: &Job) -> Result<Loaded> {
    if let Some(problem) = &job.input.problem {
        bail!("{problem}");
    }
    let mut image = Image::open(&job.input.path, &Choice { layer: args.layer.clone(), page: args.page })?;
    if let Some(encoding) = args.controls.encoding {
        image.linear = Encoding::from(encoding) != Encoding::Srgb;
    }
    let guides = sources.guides(&job.input, &image)?;
    Ok(Loaded { image, guides })
}

pub fn render(
    args: &Args,
    session: &mut Session,
    overlays: &Overlays,
    timeline: &mut Timeline,
    Loaded { mut image, guides }: Loaded,
) -> Result<Rendered> {
    let (width, height, controls) = (image.width, image.height, session.controls);
    let rect @ [x, y, across, down] = args.overlays.rect(width, height)?;
    let overlays = overlays.fit(width, height, rect)?;
    let frame_size = args.output_size(image.frame_size())?;
    let is_enlarged = frame_size != image.frame_size();
    let window =
        if is_enlarged { image.enlarged_window(frame_size).map_err(|cause| anyhow!(cause))? } else { image.window() };
    let source_size = [across as usize, down as usize];
    let output_size = if is_enlarged { [window.width, window.height] } else { source_size };
    session.renderer(source_size, output_size)?;
    let history = timeline.advance(&image, &guides, session.console);
    image.grey &= !tints(&controls);

    let source = image.working();
    let mut frame = Frame::new(view(&source, width, height)?.crop(x, y, across, down)?);
    frame.encoding =
        args.controls.encoding.map_or(if image.linear { Encoding::Hdr } else { Encoding::Srgb }, Into::into);
    let premultiplied = (image.alpha == Alpha::Premultiplied).then_some(velatura::Alpha::Premultiplied);
    frame.alpha = args.controls.alpha.map(Into::into).or(premultiplied).unwrap_or_default();
    if args.controls.alpha.is_some() && image.alpha == Alpha::None {
        session.console.idle("--alpha", "the picture has no alpha");
    }
    frame.reset = !history;
    overlays.attach(&mut frame)?;
    guides.attach(&mut frame, rect)?;
    timeline.attach(&mut frame, rect)?;
    session.warn_of_idle_flags(&frame);
    args.fixture.iter().try_for_each(|path| crate::parity::write_fixture(path, &args.engine, &frame, &controls))?;

    let mut result = if is_enlarged {
        Samples::zeroed(source.depth(), window.width * window.height)
    } else {
        Samples::clone(&source)
    };
    let mut ungraded = (args.compare.is_some() && is_graded(&controls)).then(|| result.clone());
    let part = |samples| {
        let whole = view_mut(samples, window.width, window.height)?;
        anyhow::Ok(whole.crop(x, y, output_size[0] as u32, output_size[1] as u32)?)
    };
    let renderer = session.renderer(source_size, output_size)?;
    match &mut ungraded {
        Some(ungraded) => {
            renderer.render_with_ungraded(&frame, &controls, &mut part(&mut result)?, &mut part(ungraded)?)
        }
        None => renderer.render(&frame, &controls, &mut part(&mut result)?),
    }?;
    let Frame { encoding, alpha, .. } = frame;
    let enlargement = is_enlarged.then_some(Enlargement { frame: frame_size, size: output_size, encoding, alpha });
    drop(source);
    Ok(Rendered { image, result, ungraded, history, enlargement })
}

pub fn save(args: &Args, job: &Job, rendered: Rendered) -> Result<Done> {
    let Rendered { mut image, result, ungraded, history, enlargement } = rendered;
    let source = [image.width, image.height];
    if let Some(enlargement) = enlargement {
        image = enlargement.apply(image)?;
    }
    let mean_change = compare::mean_change(&image.working(), &result, image.linear);
    let (width, height, mut notes) = (image.width, image.height, image.notes.clone());
    let result = image.with_result(result);
    let output = match args.layout() {
        Some(layout) => comparison(layout, ungraded.map(|samples| image.with_result(samples)), image, result)?,
        None => result,
    };
    let format = Format::from_name(&job.output).context("the output's name has no known extension")?;
    let save = Save { format, quality: args.quality.unwrap_or(JPEG_QUALITY), overwrite: args.overwrite };
    notes.extend(output.save(&job.output, save)?);
    Ok(Done { source, width, height, mean_change, history, notes, video: None })
}

/// The labels of a comparison's stages, in order.
pub const STAGES: [&str; 3] = ["source", "result", "grade"];

fn comparison(layout: Layout, ungraded: Option<Image>, source: Image, result: Image) -> Result<Image> {
    let shown = [Some(source), ungraded, Some(result)].into_iter().flatten().map(Image::displayed);
    let shown: Vec<Image> = shown.collect::<Result<_, _>>().map_err(|cause| anyhow!(cause))?;
    let stages: Vec<_> =
        shown.iter().zip(STAGES).map(|(image, label)| Stage { label, samples: &image.samples }).collect();
    let (first, last) = (&shown[0], &shown[shown.len() - 1]);
    let samples = compare::compose(layout, &stages, first.width, first.height, 1.0);
    let mut image = Image::new(layout.width(first.width, stages.len()), first.height, samples);
    (image.alpha, image.grey, image.linear) = (last.alpha, last.grey, last.linear);
    image.metadata.icc.clone_from(&last.metadata.icc);
    Ok(image)
}
