//! The names that are suggested for files. No two kinds of output share one, and none is that of a file that exists.

use crate::export::Panel;
use std::path::{Path, PathBuf};

/// The first of `stem.extension`, `stem-2.extension` and so on that is not taken.
pub fn free(stem: &str, extension: &str, is_taken: impl Fn(&Path) -> bool) -> PathBuf {
    let first = PathBuf::from(format!("{stem}.{extension}"));
    let later = (2..10_000).map(|count| format!("{stem}-{count}.{extension}").into());
    std::iter::once(first.clone()).chain(later).find(|name| !is_taken(name)).unwrap_or(first)
}

pub fn stem(source: &Path) -> String {
    source.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// For a still or a clip of one panel.
pub fn of_panel(source: &Path, panel: Panel, extension: &str, is_taken: impl Fn(&Path) -> bool) -> PathBuf {
    let shows = match panel {
        Panel::Source => "source",
        Panel::Nr => "nr",
        Panel::Grade => "grade",
        Panel::All => "all",
    };
    free(&format!("{}-{shows}", stem(source)), extension, is_taken)
}

/// For the output of the copied command.
pub fn rendered(source: &Path, extension: &str, is_taken: impl Fn(&Path) -> bool) -> PathBuf {
    free(&format!("{}-rendered", stem(source)), extension, is_taken)
}

/// A format that holds all of a render of this picture.
pub fn picture_extension(source: &Path) -> &'static str {
    if source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exr")) { "exr" } else { "png" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_panel_and_the_command_have_a_name_of_their_own() {
        let source = Path::new("photos/a.b.jpg");
        let stills =
            [Panel::Source, Panel::Nr, Panel::Grade, Panel::All].map(|it| of_panel(source, it, "png", |_| false));
        assert_eq!(stills, ["a.b-source.png", "a.b-nr.png", "a.b-grade.png", "a.b-all.png"].map(PathBuf::from));
        assert_eq!(rendered(source, picture_extension(source), |_| false), Path::new("a.b-rendered.png"));
    }

    #[test]
    fn a_name_that_is_taken_gets_a_number() {
        let taken = ["b-rendered.exr", "b-rendered-2.exr"].map(Path::new);
        let source = Path::new("b.EXR");
        assert_eq!(
            rendered(source, picture_extension(source), |name| taken.contains(&name)),
            Path::new("b-rendered-3.exr")
        );
    }
}
