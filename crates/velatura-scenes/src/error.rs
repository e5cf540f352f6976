//! What can go wrong.

/// Why a scene cannot be opened or drawn.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No built-in scene has this name.
    #[error("there is no scene named {0:?}: choose from {names}", names = built_in_names())]
    UnknownScene(String),
    /// A glTF file is missing, broken, too large, or needs something that is not supported.
    #[error("cannot open the glTF file: {0}")]
    Gltf(String),
    /// The size, time or orbit of a shot is out of range.
    #[error("{0}")]
    Shot(String),
    /// The device lacks memory or a limit.
    #[error("the device cannot draw this scene: {0}")]
    Device(String),
}

fn built_in_names() -> String {
    crate::BUILT_IN.iter().map(|scene| scene.name).collect::<Vec<_>>().join(", ")
}

/// Why an edit of a scene's shader was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
#[non_exhaustive]
pub struct ShaderError {
    /// Counted from 1. What is missing from the text is reported at its end.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    /// The cause.
    pub message: String,
}

impl ShaderError {
    /// An error at a byte of `source`, or at its end.
    pub(crate) fn at(source: &str, offset: Option<usize>, message: impl Into<String>) -> Self {
        let before = offset.and_then(|offset| source.get(..offset)).unwrap_or(source.trim_end());
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() as u32 + 1;
        Self { line: before.matches('\n').count() as u32 + 1, column, message: message.into() }
    }
}
