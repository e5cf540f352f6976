//! HEIC and AVIF, which are only read. The user's libheif or ffmpeg turns their pixels into a PNG.

mod items;

use std::path::Path;
use std::process::{Command, Stdio};

use super::{Choice, Format, Image, Metadata, check_size, icc, orientation, png};
use crate::error::{ErrorKind, Failure, Fault};
use crate::video::ffmpeg;
use items::Description;

/// libheif's program, under its name since 1.18 and before.
const PROGRAMS: [&str; 2] = ["heif-dec", "heif-convert"];
const INSTALL: &str = "install libheif's programs (`apt install libheif-examples`, `dnf install libheif-tools`, \
    `brew install libheif` or, on Windows, MSYS2's package), or convert it to PNG or JPEG";

pub(super) fn decode(bytes: &[u8], format: Format, choice: &Choice) -> Result<Image, Fault> {
    let description = items::describe(bytes).ok_or(Fault::Codec("its list of pictures cannot be read".into()))?;
    check_size(description.size[0], description.size[1])?;
    let folder = tempfile::tempdir()?;
    let input = folder.path().join(if format == Format::Avif { "in.avif" } else { "in.heic" });
    std::fs::write(&input, bytes)?;
    let mut image = match with_libheif(&input) {
        Ok(()) => written_by_libheif(folder.path(), choice)?,
        Err(failure) => with_ffmpeg(&input, &description).ok_or_else(|| {
            Fault::Refused(failure.kind.because(format!("is in the {format} format, {}", failure.cause)))
        })?,
    };

    let Description { icc, code_points, exif, xmp, has_maps, .. } = description;
    image.metadata = Metadata { icc, exif, xmp, ..Metadata::default() };
    if let Some(points) = code_points.filter(|_| image.metadata.icc.is_none()) {
        icc::describe(&mut image, points);
    }
    if has_maps {
        image.notes.push("only the main picture is used, not the gain map, depth map or mattes stored with it".into());
    }
    orientation::declare_upright(&mut image);
    Ok(image)
}

/// Writes `out.png` beside the input, or `out-1.png` and so on if it holds several pictures.
fn with_libheif(input: &Path) -> Result<(), Failure> {
    let run =
        |program| Command::new(program).arg(input).arg(input.with_file_name("out.png")).stdin(Stdio::null()).output();
    let Some((program, output)) = PROGRAMS.into_iter().find_map(|program| Some((program, run(program).ok()?))) else {
        return Err(ErrorKind::MissingProgram.because(format!("which needs heif-dec or heif-convert: {INSTALL}")));
    };
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let cause = said.lines().next().map_or(output.status.to_string(), String::from);
    Err(format!("and {program} cannot read it ({cause}); it is damaged, or libheif lacks the plug-in for its codec")
        .into())
}

fn written_by_libheif(folder: &Path, choice: &Choice) -> Result<Image, Fault> {
    let numbered: Vec<_> =
        (1..).map(|page| folder.join(format!("out-{page}.png"))).take_while(|path| path.exists()).collect();
    let pages = if numbered.is_empty() { vec![folder.join("out.png")] } else { numbered };
    png::decode(&std::fs::read(&pages[choice.page_among(pages.len(), "pictures")?])?)
}

/// None unless ffmpeg is there and the picture is one coded frame, which is all that most of its versions read.
fn with_ffmpeg(input: &Path, description: &Description) -> Option<Image> {
    if description.is_composed {
        return None;
    }
    let output = input.with_file_name("frame.png");
    let mut command = ffmpeg::command("ffmpeg");
    command.args(["-xerror", "-noautorotate"]).args(ffmpeg::input(input)).args(["-map", "0:v:0", "-frames:v", "1"]);
    command.args(["-vf", "scale=flags=bicubic+accurate_rnd+full_chroma_int", "-c:v", "png", "-f", "image2pipe"]);
    command.args(["-pix_fmt", if description.is_deep { "rgb48be" } else { "rgb24" }]).arg(ffmpeg::url(&output));
    ffmpeg::output(&mut command).ok()?;
    let mut image = png::decode(&std::fs::read(output).ok()?).ok()?;
    // It may have taken a thumbnail.
    if [image.width, image.height] != description.size {
        return None;
    }
    description.turns.iter().for_each(|&turn| orientation::turn(&mut image, turn));
    Some(image)
}
