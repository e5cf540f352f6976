//! One frame after another, through the library's planar renderer.

use crate::host::{Core, Frame, Map, NewFrame, Plane, PlaneMut, VideoInfo};
use crate::samples::{self, Coded, Guide};
use crate::{color, model};
use velatura::planar::{Channels, Curve, PlanarFormat, PlanarFrame, PlanarRenderer, Tracking};
use velatura::{Encoding, Format, Image, ImageMut, Model, Motion, Renderer};
use velatura_jobs::{Error, ErrorKind, Result, Settings};

/// The frames of one number, from each clip.
pub struct Inputs {
    pub number: i32,
    pub source: Frame,
    pub mask: Option<Frame>,
    pub vectors: Option<Frame>,
}

/// Only a frame says what its planes mean, and the next may say otherwise.
enum Stage {
    Unformatted(Box<Renderer>),
    Formatted(Box<PlanarRenderer>, PlanarFormat),
}

pub struct Engine {
    core: Core,
    settings: Settings,
    tracking: Tracking,
    model: Model,
    size: (u32, u32),
    output_size: (u32, u32),
    /// Nothing after a failure.
    stage: Option<Stage>,
}

/// The size of the result, whose sides must suit the clip's subsampling.
fn output_size(settings: &Settings, info: &VideoInfo) -> Result<(u32, u32)> {
    let (width, height) = settings.enlargement().output_size((info.width as u32, info.height as u32))?;
    let (across, down) = (1 << info.format.subSamplingW, 1 << info.format.subSamplingH);
    let fitting = (width.next_multiple_of(across), height.next_multiple_of(down));
    if settings.size.is_some() && fitting != (width, height) {
        let (wider, higher) = fitting;
        return Err(Error::usage(format!(
            "`size` is {width}x{height}, which the clip's subsampling does not divide: give {wider}x{higher}"
        )));
    }
    Ok(fitting)
}

impl Engine {
    pub fn new(settings: Settings, tracking: Tracking, info: &VideoInfo, core: Core) -> Result<Self> {
        let output_size = output_size(&settings, info)?;
        let model = model::open(&settings, core)?;
        let size = (info.width as u32, info.height as u32);
        let mut engine = Self { core, settings, tracking, model, size, output_size, stage: None };
        let renderer = engine.build()?;
        let selection = renderer.selection();
        selection.passed_over.iter().for_each(|sentence| core.inform(sentence));
        core.inform(&format!("{} on {}, {}", engine.model.name(), selection.device, selection.precision));
        engine.stage = Some(Stage::Unformatted(Box::new(renderer)));
        Ok(engine)
    }

    pub fn output_size(&self) -> (u32, u32) {
        self.output_size
    }

    fn is_enlarged(&self) -> bool {
        self.size != self.output_size
    }

    fn build(&self) -> Result<Renderer> {
        let mut builder = self.settings.builder(&self.model, self.size);
        if self.is_enlarged() {
            builder = builder.output_size(self.output_size.0, self.output_size.1);
        }
        Ok(builder.build()?)
    }

    /// A frame that does not follow the last one has no history.
    pub fn render(&mut self, inputs: &Inputs) -> Result<Frame> {
        let source = &inputs.source;
        let properties = source.properties();
        if self.size.1 != self.output_size.1 && matches!(properties.integer("_FieldBased"), Some(1 | 2)) {
            return Err(Error::usage(
                "the frames are interlaced, and a greater height would mix their fields: deinterlace them first, or \
                 call std.SetFieldBased(clip, 0) if they are not",
            ));
        }
        // At the source's size, alpha passes through with the other properties.
        let alpha = properties.frame("_Alpha").filter(|_| self.is_enlarged());
        let mut format = color::format(source, self.size, &self.settings)?;
        format.alpha = alpha.is_some();

        let mut result = NewFrame::like(source, self.output_size, self.core);
        let mut result_alpha = alpha.as_ref().map(|alpha| new_alpha(alpha, source, self)).transpose()?;
        let (mut planes, mut outputs) = (source.planes(), result.planes());
        planes.extend(alpha.iter().flat_map(Frame::planes));
        outputs.extend(result_alpha.iter_mut().flat_map(NewFrame::planes));
        self.render_planes(inputs, format, &planes, &mut outputs)?;

        if let Some(alpha) = result_alpha {
            result.set_frame("_Alpha", &alpha.finish());
        }
        // Whoever guessed the matrix from the new size might guess another.
        if format.channels == Channels::YCbCr && self.is_enlarged() && color::matrix_tag(properties).is_none() {
            result.set_integer("_Matrix", color::tag_of(format.matrix));
        }
        if self.settings.size.is_some() {
            self.keep_shape(properties, &mut result);
        }
        Ok(result.finish())
    }

    fn render_planes(
        &mut self,
        inputs: &Inputs,
        format: PlanarFormat,
        planes: &[Plane],
        outputs: &mut [PlaneMut],
    ) -> Result<()> {
        if format.samples == planes[0].samples {
            let images = planes.iter().map(samples::image).collect::<Result<Vec<_>, _>>()?;
            let mut outputs = outputs.iter_mut().map(samples::image_mut).collect::<Result<Vec<_>, _>>()?;
            return self.render_images(inputs, format, &images, &mut outputs);
        }
        let mut coded: Vec<_> =
            (0..planes.len()).map(|index| Coded::new(&planes[index], &outputs[index], index, &format)).collect();
        let (images, mut results): (Vec<_>, Vec<_>) = coded.iter_mut().map(Coded::images).collect::<Result<_, _>>()?;
        self.render_images(inputs, format, &images, &mut results)?;
        coded.into_iter().zip(outputs).for_each(|(coded, output)| coded.finish(output, self.is_enlarged()));
        Ok(())
    }

    fn render_images(
        &mut self,
        inputs: &Inputs,
        format: PlanarFormat,
        images: &[Image],
        outputs: &mut [ImageMut],
    ) -> Result<()> {
        let mask = inputs.mask.as_ref().map(|mask| Guide::new(&mask.planes()));
        let vectors = inputs.vectors.as_ref().map(|vectors| Guide::new(&vectors.planes()[..2]));
        let [x, y] = self.settings.motion_scale;
        let mut frame = PlanarFrame::new(images);
        frame.index = Some(inputs.number as u64);
        frame.reset = inputs.source.properties().integer("_SceneChangePrev").is_some_and(|is_cut| is_cut != 0);
        frame.mask = mask.as_ref().map(Guide::image).transpose()?;
        frame.motion = vectors.as_ref().map(Guide::image).transpose()?.map(|image| Motion::pixels(image).scaled(x, y));

        let mut renderer = self.take_renderer(format, &frame)?;
        if let Err(error) = renderer.render(&frame, &self.settings.controls, outputs).map_err(Error::from) {
            if error.kind == ErrorKind::Device {
                model::forget();
            }
            return Err(error);
        }
        self.stage = Some(Stage::Formatted(renderer, format));
        Ok(())
    }

    fn take_renderer(&mut self, format: PlanarFormat, frame: &PlanarFrame) -> Result<Box<PlanarRenderer>> {
        let renderer = match self.stage.take() {
            Some(Stage::Formatted(renderer, known)) if known == format => return Ok(renderer),
            Some(Stage::Formatted(renderer, _)) => renderer.into_renderer(),
            Some(Stage::Unformatted(renderer)) => {
                self.warn_of_idle_controls(&renderer, &format, frame)?;
                *renderer
            }
            None => self.build()?,
        };
        Ok(Box::new(PlanarRenderer::new(renderer, format, self.tracking)?))
    }

    fn warn_of_idle_controls(&self, renderer: &Renderer, format: &PlanarFormat, planar: &PlanarFrame) -> Result<()> {
        // Only what a frame has counts here, and not its pixels.
        let mut frame = velatura::Frame::new(Image::new(&[0_u8; 3], 1, 1, Format::Rgb8)?);
        frame.encoding = if format.curve == Curve::Sdr { Encoding::Srgb } else { Encoding::Hdr };
        frame.mask = planar.mask;
        frame.motion = (self.tracking != Tracking::None).then(Motion::still);
        for idle in renderer.idle_controls(&frame, &self.settings.controls) {
            // Motion is there without being asked for.
            if idle.name != "motion" {
                self.core.warn(&format!("{} has no effect: {}", idle.name, idle.reason));
            }
        }
        Ok(())
    }

    /// Changes the pixels' aspect where one side was stretched more, so that the shape on a screen stays.
    fn keep_shape(&self, properties: Map, result: &mut NewFrame) {
        let wider = i64::from(self.output_size.0) * i64::from(self.size.1);
        let higher = i64::from(self.output_size.1) * i64::from(self.size.0);
        let known = |key| properties.integer(key).filter(|part| (1..=i64::from(i32::MAX)).contains(part));
        let (across, down) = known("_SARNum").zip(known("_SARDen")).unwrap_or((1, 1));
        if wider != higher {
            let divisor = greatest_common_divisor(across * higher, down * wider);
            result.set_integer("_SARNum", across * higher / divisor);
            result.set_integer("_SARDen", down * wider / divisor);
        }
    }
}

fn new_alpha(alpha: &Frame, source: &Frame, engine: &Engine) -> Result<NewFrame> {
    match &alpha.planes()[..] {
        [plane] if (plane.width, plane.height) == engine.size && plane.samples == samples::kind(&source.format()) => {
            Ok(NewFrame::like(alpha, engine.output_size, engine.core))
        }
        _ => Err(Error::usage("_Alpha must be grey, with the frame's size and depth: convert it, or remove it")),
    }
}

fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
