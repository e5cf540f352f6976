//! JSON as people save it, with errors that say which value is wrong.

use super::{FileError, InFile, Store, disk};
use serde_json::Value;
use std::io::Read;
use std::path::Path;

/// Real manifests are a hundredth of this.
const MAX_BYTES: u64 = 4 << 20;

/// Whether a file that starts with these bytes looks like a JSON object.
pub fn begins(start: &[u8]) -> bool {
    decode(start).trim_start().starts_with('{')
}

/// Reads a manifest.
pub fn read(store: Store, path: &Path) -> Result<Value, FileError> {
    let (file, len) = store.open(path).in_file(path)?;
    if len > MAX_BYTES {
        return Err(FileError::new(path, format!("has {len} bytes; a manifest may have at most {MAX_BYTES}")));
    }
    let mut bytes = Vec::new();
    file.take(len).read_to_end(&mut bytes).in_file(path)?;
    serde_json::from_str(&decode(&bytes)).map_err(|error| format!("is not valid JSON: {error}")).in_file(path)
}

/// UTF-8, or UTF-16 with a byte-order mark as PowerShell writes it. Stray bytes can only be in keys that we ignore.
fn decode(bytes: &[u8]) -> String {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into(),
    }
}

/// A value, which may be absent, and its place in the document.
#[derive(Clone)]
pub struct Node<'a> {
    value: &'a Value,
    place: String,
}

impl<'a> Node<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, place: String::new() }
    }

    pub fn get(&self, key: &str) -> Self {
        let dot = if self.place.is_empty() || self.place.ends_with(' ') { "" } else { "." };
        Self { value: &self.value[key], place: format!("{}{dot}{key}", self.place) }
    }

    /// The same value, under a name that tells a user more than its index.
    pub fn called(self, name: &str) -> Self {
        Self { value: self.value, place: format!("{name}: ") }
    }

    /// The value, unless it is absent or null.
    pub fn present(self) -> Option<Self> {
        (!self.value.is_null()).then_some(self)
    }

    /// A message about this value.
    pub fn problem(&self, problem: impl std::fmt::Display) -> String {
        format!("{}: {problem}", self.place.trim_end_matches([':', ' ']))
    }

    /// The message for a value that is not `what` it should be.
    pub fn should_be(&self, what: &str) -> String {
        let found = match self.value {
            Value::Null => "missing".into(),
            Value::String(text) => disk::quoted(text),
            Value::Array(list) => format!("a list of {}", list.len()),
            Value::Object(_) => "an object".into(),
            plain => plain.to_string(),
        };
        format!("{} should be {what}, and is {found}", self.place)
    }

    pub fn text(&self) -> Result<&'a str, String> {
        self.value.as_str().ok_or_else(|| self.should_be("text"))
    }

    /// Text or a number that names something.
    pub fn label(&self) -> Result<String, String> {
        self.text().map(Into::into).or_else(|not_text| self.whole().map(|number| number.to_string()).or(Err(not_text)))
    }

    /// A count, a length or an offset; `12.0` and `"12"` are as good as `12`.
    pub fn whole(&self) -> Result<u64, String> {
        let float = self.value.as_f64().filter(|x| x.fract() == 0.0 && (0.0..9e15).contains(x));
        let text = self.value.as_str().and_then(|text| text.trim().parse().ok());
        self.value.as_u64().or(float.map(|x| x as u64)).or(text).ok_or_else(|| self.should_be("a whole number"))
    }

    pub fn number(&self) -> Result<f64, String> {
        self.value.as_f64().ok_or_else(|| self.should_be("a number"))
    }

    /// `true` or `false`, or 1 or 0.
    pub fn flag(&self) -> Result<bool, String> {
        let digit = self.value.as_u64().filter(|&digit| digit <= 1).map(|digit| digit == 1);
        self.value.as_bool().or(digit).ok_or_else(|| self.should_be("true or false"))
    }

    pub fn items(&self) -> Result<Vec<Self>, String> {
        let list = self.value.as_array().ok_or_else(|| self.should_be("a list"))?;
        Ok(list.iter().enumerate().map(|(i, value)| Self { value, place: format!("{}[{i}]", self.place) }).collect())
    }
}
