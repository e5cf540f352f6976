//! Each kind of setting as a value of TOML, and such a value as the text that `parse.rs` reads.

use super::choices::{Choice, MotionSource};
use std::path::PathBuf;
use toml::Value;

pub trait ToValue {
    /// None for a setting that is left open.
    fn to_value(&self) -> Option<Value>;
}

macro_rules! as_it_is {
    ($($name:ty),+) => {$(
        impl ToValue for $name {
            fn to_value(&self) -> Option<Value> {
                Value::try_from(self).ok()
            }
        }
    )+};
}
as_it_is!(bool, u8, u16, u32, usize, f64, String);

impl ToValue for f32 {
    /// With the same decimals, so that a file says 0.1 and not 0.10000000149011612.
    fn to_value(&self) -> Option<Value> {
        self.to_string().parse().ok().map(Value::Float)
    }
}

impl ToValue for PathBuf {
    fn to_value(&self) -> Option<Value> {
        Some(self.to_string_lossy().as_ref().into())
    }
}

impl<T: Choice> ToValue for T {
    fn to_value(&self) -> Option<Value> {
        Some(self.word().into())
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Option<Value> {
        self.as_ref()?.to_value()
    }
}

impl<T: ToValue, const COUNT: usize> ToValue for [T; COUNT] {
    fn to_value(&self) -> Option<Value> {
        self.iter().map(T::to_value).collect::<Option<_>>().map(Value::Array)
    }
}

impl ToValue for MotionSource {
    fn to_value(&self) -> Option<Value> {
        match self {
            Self::None => Some("none".into()),
            Self::Still => Some("still".into()),
            Self::Estimate => Some("estimate".into()),
            Self::OwnFile(convention) => convention.to_value(),
            Self::Files(path) => path.to_value(),
        }
    }
}

/// A value as it would be typed after a flag.
pub fn to_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Float(number) => number.to_string(),
        Value::Array(items) => items.iter().map(to_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
