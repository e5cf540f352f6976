//! The table of the settings that are not controls.
//!
//! A row is its help, and then `name: type = default, topic, form, parser;`. It becomes a field of [`Settings`], a flag,
//! a key of a preset and a keyword of Python's `render_file`. Unfinished renders record only what differs from a
//! default, so a default never changes.

use super::choices::{CODECS, Choice, Comparison, Curve, Matrix, MotionConvention, MotionSource, View};
use super::parse;
use super::value::ToValue;
use std::ffi::OsStr;
use std::path::PathBuf;
use velatura::{Alpha, Backend, Controls, Encoding, Precision, Variant};
use velatura_frame::Shape;

/// Settings that belong together in a front's help, in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// The output's size and format, and which picture of a file is read.
    Files,
    /// What the network does, and how much of it shows.
    Network,
    /// The colour grade.
    Grade,
    /// What a source's values mean, and what the network sees of HDR.
    Encoding,
    /// The working scale, and passes.
    Scale,
    /// Masks, and the interface.
    Masks,
    /// What one frame takes from the one before.
    History,
    /// What only video has.
    Video,
    /// What runs the network.
    Engine,
}

/// How a setting's value is written. The text in a variant stands for the value in a front's help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// True or false.
    Switch,
    /// One of these words.
    Words(&'static [&'static str]),
    /// A number or a text.
    One(&'static str),
    /// Several, with commas between them.
    List(&'static str),
    /// A file or a folder, or perhaps a word in its place.
    Path(&'static str),
}

pub(super) struct Row {
    pub name: &'static str,
    pub help: &'static str,
    pub topic: Topic,
    pub form: Form,
    pub get: fn(&Settings) -> Option<toml::Value>,
    /// The error is the cure.
    pub set: fn(&mut Settings, &OsStr) -> Result<(), String>,
}

macro_rules! declare_settings {
    ($($(#[doc = $help:literal])+ $name:ident: $type:ty = $default:expr, $topic:ident, $form:expr, $parser:expr;)+) => {
        /// All that decides how a job's outputs look. It is serialised as a flat map of what is not at its default.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Settings {
            /// What may change from frame to frame.
            pub controls: Controls,
            $($(#[doc = $help])+ pub $name: $type,)+
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { controls: Controls::default(), $($name: $default,)+ }
            }
        }

        pub(super) const ROWS: &[Row] = &[$(Row {
            name: stringify!($name),
            help: concat!($($help),+).trim_ascii(),
            topic: Topic::$topic,
            form: $form,
            get: |settings| settings.$name.to_value(),
            set: |settings, text| ($parser)(text).map(|value| settings.$name = From::from(value)),
        }),+];
    };
}

use Form::{List, One, Path, Switch, Words};

declare_settings! {
    /// Enlarges the source this many times, from 1 to 4, ahead of the network.
    upscale: f32 = 1.0, Files, One("FACTOR"), parse::upscale;
    /// Enlarges the source to this size, whose sides are 1 to 4 times its own, in place of `upscale`.
    size: Option<[u32; 2]> = None, Files, List("WIDTHxHEIGHT"), |text| parse::sides(text, Shape::MAX_SIDE as u32);
    /// Writes a labelled comparison of source, result and grade in place of the result: whole pictures side by side,
    /// one picture split into bands, or the source and each step's difference times 8.
    compare: Option<Comparison> = None, Files, Words(Comparison::WORDS), parse::word::<Comparison>;
    /// The extension, and so the format, of what is written to a folder. The default is each input's.
    format: Option<String> = None, Files, One("EXTENSION"), parse::text;
    /// The quality of JPEG and of encoded video, from 1 to 100. The default is 95.
    quality: Option<u8> = None, Files, One("QUALITY"), |text| parse::whole(text, 1..=100_u8);
    /// How linear light is shown in PNG, JPEG, WebP and a video of pictures: standard is sRGB, clipped at 1, and agx
    /// fades highlights to white, as Blender does.
    view: View = View::Standard, Files, Words(View::WORDS), parse::word::<View>;
    /// The OpenEXR layer to render. The default is the main one.
    layer: Option<String> = None, Files, One("NAME"), parse::text;
    /// The page of a TIFF or a HEIC, or the frame of an animated WebP or JPEG XL, from 1.
    page: Option<usize> = None, Files, One("N"), parse::index;

    /// What the source's values mean. The default is hdr for floats, and srgb for the rest.
    encoding: Option<Encoding> = None, Encoding, Words(Encoding::WORDS), parse::word::<Encoding>;
    /// How the source's colour relates to its alpha. The default is what the file says.
    alpha: Option<Alpha> = None, Encoding, Words(Alpha::WORDS), parse::word::<Alpha>;

    /// Runs the network at this fraction of the output's size, and enlarges its edit.
    scale: f32 = 1.0, Scale, One("FRACTION"), parse::scale;
    /// Runs the network this many times, each on the result of the last.
    passes: u32 = 1, Scale, One("N"), |text| parse::whole(text, 1..=Shape::MAX_PASSES as u32);

    /// An image stretched over the picture: red scales intensity, green tone, blue structure.
    mask: Option<PathBuf> = None, Masks, Path("IMAGE"), parse::path;
    /// Renders only this rectangle, and passes the rest through.
    rect: Option<[u32; 4]> = None, Masks, List("X,Y,WIDTH,HEIGHT"), parse::numbers::<u32, 4>;
    /// An interface whose alpha shields the picture from the result.
    ui: Option<PathBuf> = None, Masks, Path("IMAGE"), parse::path;
    /// The interface's coverage as a grey image, in place of the alpha of `ui`.
    ui_alpha: Option<PathBuf> = None, Masks, Path("IMAGE"), parse::path;
    /// The picture with the interface drawn on it, to which the change is added.
    back_buffer: Option<PathBuf> = None, Masks, Path("IMAGE"), parse::path;

    /// Renders numbered frames with history. blender, unreal, pixels or uv takes a pass from each frame's own file; a
    /// folder or a name such as vec_####.exr takes it from other files; estimate finds it in the pictures, as is the
    /// default for video; still says that nothing moves; none turns history off.
    motion: Option<MotionSource> = None, History, Path("SOURCE"), parse::motion;
    /// The convention of motion in other files. The default is pixels, toward the previous frame with y down.
    motion_preset: Option<MotionConvention> = None, History, Words(MotionConvention::WORDS),
        parse::word::<MotionConvention>;
    /// The two channels that hold motion, where the usual names do not fit.
    motion_channels: Option<[String; 2]> = None, History, List("X,Y"), parse::two_names;
    /// Multiplies the motion: -1,-1 if it points forward in time, 1,-1 if its y is up.
    motion_scale: [f32; 2] = [1.0; 2], History, List("X,Y"), parse::numbers::<f32, 2>;
    /// Rejects history where depth changes: auto or a channel's name for each frame's own file, or a folder or a name
    /// such as depth_####.exr.
    depth: Option<PathBuf> = None, History, Path("SOURCE"), parse::path;
    /// How many frames are rendered and dropped to build up history, before a late start or a resume.
    warm_up: u16 = 16, History, One("FRAMES"), |text| parse::whole(text, 0..=240_u16);

    /// Starts at this time: seconds, MM:SS or HH:MM:SS, with any decimals.
    from: Option<f64> = None, Video, One("TIME"), parse::time;
    /// Stops before this time.
    to: Option<f64> = None, Video, One("TIME"), parse::time;
    /// The frames a second of a video that is made of pictures, such as 25, 29.97 or 30000/1001. The default is 24.
    fps: Option<f64> = None, Video, One("RATE"), parse::rate;
    /// Encodes without loss.
    lossless: bool = false, Video, Switch, parse::switch;
    /// The codec. The default follows from the container, the depth and alpha.
    codec: Option<String> = None, Video, Words(CODECS), parse::codec;
    /// One of ffmpeg's encoders, or nvenc, qsv, amf, vaapi or videotoolbox for a GPU's. The default is the best that
    /// ffmpeg has in software.
    encoder: Option<String> = None, Video, One("NAME"), parse::text;
    /// More options for ffmpeg's encoder, as one string, such as "-crf 18 -preset slow".
    encoder_args: Option<String> = None, Video, One("OPTIONS"), parse::options;
    /// The source's matrix, where its tag is missing or wrong.
    matrix: Option<Matrix> = None, Video, Words(Matrix::WORDS), parse::word::<Matrix>;
    /// The source's transfer curve, where its tag is missing or wrong.
    curve: Option<Curve> = None, Video, Words(Curve::WORDS), parse::word::<Curve>;

    /// A model directory, container or DLL, or the name of a built-in model.
    model: Option<PathBuf> = None, Engine, Path("MODEL"), parse::path;
    /// Which model of a DLL that holds both.
    variant: Option<Variant> = None, Engine, Words(Variant::WORDS), parse::word::<Variant>;
    /// What runs the network.
    backend: Backend = Backend::Auto, Engine, Words(Backend::WORDS), parse::word::<Backend>;
    /// How products are summed.
    precision: Precision = Precision::Auto, Engine, Words(Precision::WORDS), parse::word::<Precision>;
    /// Which GPU.
    device: Option<usize> = None, Engine, One("N"), parse::index;
    /// Which of the wgpu back end's sets of kernels. The default is the best that passes the GPU's self-test.
    route: Option<String> = None, Engine, Words(velatura::tools::WGPU_ROUTES), parse::route;
}
