//! The flags that only video has.

use crate::options::Usage;
use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use velatura_media::video::{Codec, Quality, Tags};

const WARM_UP: usize = 16;

#[derive(clap::Args)]
#[group(id = "video")]
#[command(next_help_heading = "Video")]
pub struct Flags {
    /// Start at this time: seconds, MM:SS or HH:MM:SS, with any decimals
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub from: Option<f64>,
    /// Stop before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub to: Option<f64>,
    /// Frames rendered before the start to build up history [default: 16]
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u16).range(..=240))]
    warm_up: Option<u16>,
    /// Continue an interrupted render
    #[arg(long)]
    pub resume: bool,
    /// Encode without loss
    #[arg(long)]
    pub lossless: bool,
    /// The codec [default: by the container, the depth and alpha]
    #[arg(long, value_parser = PossibleValuesParser::new(Codec::NAMED.map(|named| named.0)).try_map(codec))]
    codec: Option<Codec>,
    /// More options for ffmpeg's encoder, as one string, such as "-crf 18 -preset slow"
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    encoder_args: Option<String>,
    /// The source's matrix, where its tag is missing or wrong
    #[arg(long, value_enum)]
    matrix: Option<Matrix>,
    /// The source's transfer curve, where its tag is missing or wrong
    #[arg(long, value_enum)]
    curve: Option<Curve>,
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Matrix {
    Bt601,
    Bt709,
    Bt2020,
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Curve {
    Sdr,
    Pq,
    Hlg,
}

fn codec(name: String) -> Result<Codec, &'static str> {
    Codec::NAMED.iter().find(|named| named.0 == name).map(|named| named.1).ok_or("no such codec")
}

fn time(text: &str) -> Result<f64, &'static str> {
    let part = |part: &str| part.parse().ok().filter(|number| (0.0..1e9).contains(number));
    let parts: Option<Vec<f64>> = text.split(':').map(part).collect();
    let parts = parts.filter(|parts| parts.len() <= 3).ok_or("give seconds, MM:SS or HH:MM:SS")?;
    Ok(parts.into_iter().fold(0.0, |seconds, part| 60.0 * seconds + part))
}

impl Flags {
    pub fn check(&self) -> Result<()> {
        ensure!(self.to.is_none_or(|to| to > self.from.unwrap_or(0.0)), Usage("--to must be after --from".into()));
        self.quality().map(drop)
    }

    pub fn quality(&self) -> Result<Quality> {
        let arguments = shlex::split(self.encoder_args.as_deref().unwrap_or_default());
        let arguments = arguments.ok_or_else(|| Usage("--encoder-args has a quote that is not closed".into()))?;
        Ok(Quality { codec: self.codec, lossless: self.lossless, arguments, any_machine: false })
    }

    pub fn starts_late(&self) -> bool {
        self.from.is_some_and(|from| from > 0.0)
    }

    pub fn warm_up(&self) -> usize {
        self.warm_up.map_or(WARM_UP, Into::into)
    }

    /// The flags that were given: first those about the encoder, then the others.
    pub fn given(&self) -> [Vec<&'static str>; 2] {
        let given = |flags: &[(&'static str, bool)]| flags.iter().filter(|flag| flag.1).map(|flag| flag.0).collect();
        let Self { from, to, warm_up, resume, lossless, codec, encoder_args, matrix, curve } = self;
        [
            given(&[("--resume", *resume), ("--codec", codec.is_some()), ("--encoder-args", encoder_args.is_some())]),
            given(&[
                ("--from", from.is_some()),
                ("--to", to.is_some()),
                ("--warm-up", warm_up.is_some()),
                ("--lossless", *lossless),
                ("--matrix", matrix.is_some()),
                ("--curve", curve.is_some()),
            ]),
        ]
    }

    /// Puts the user's word in place of the source's tags.
    pub fn correct(&self, tags: &mut Tags) {
        if tags.matrix != Some(Tags::RGB) {
            tags.matrix =
                self.matrix.map(|matrix| [Tags::BT_601, Tags::BT_709, Tags::BT_2020][matrix as usize]).or(tags.matrix);
        }
        tags.transfer = self.curve.map(|curve| [Tags::BT_709, Tags::PQ, Tags::HLG][curve as usize]).or(tags.transfer);
        if self.curve.is_some_and(|curve| curve != Curve::Sdr) {
            tags.matrix.get_or_insert(Tags::BT_2020);
            tags.primaries.get_or_insert(Tags::BT_2020);
        }
    }
}
