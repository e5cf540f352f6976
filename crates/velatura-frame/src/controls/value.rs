//! The value of any control, and the Rust types that hold one.

use super::choices::{MaskBlend, Noise, OffScreen, Style, Transfer};
use crate::named::Named;
use std::fmt;

/// What a control takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// On or off.
    Switch,
    /// A whole number from 0.
    Whole {
        /// The largest.
        max: u32,
    },
    /// A number.
    Number,
    /// A list of numbers.
    Numbers {
        /// Its length.
        count: usize,
    },
    /// One of these words.
    Choice(&'static [&'static str]),
}

/// The value of a control. It prints as [`Control::parse`](super::Control::parse) reads it: `0.5`, `1,0.9,1`, `mean`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// For [`Kind::Switch`].
    Switch(bool),
    /// For [`Kind::Whole`]. It serves for [`Kind::Number`] too.
    Whole(u32),
    /// For [`Kind::Number`].
    Number(f32),
    /// For [`Kind::Numbers`].
    Numbers(Vec<f32>),
    /// For [`Kind::Choice`].
    Choice(String),
}

impl Kind {
    /// What to do about a value of another kind.
    pub(super) fn cure(self) -> String {
        match self {
            Self::Switch => "use true or false".into(),
            Self::Whole { max: max @ ..10 } => {
                let all: Vec<String> = (0..=max).map(|number| number.to_string()).collect();
                format!("use {}", all.join(", "))
            }
            Self::Whole { max } => format!("give a whole number from 0 to {max}"),
            Self::Number => "give a number".into(),
            Self::Numbers { count } => format!("give {count} numbers"),
            Self::Choice(words) => format!("use {}", words.join(", ")),
        }
    }

    /// The value that a text spells. Its limits are checked when it is set.
    pub(super) fn parse(self, text: &str) -> Option<Value> {
        let number = |text: &str| text.trim().parse::<f32>().ok();
        Some(match self {
            Self::Switch => Value::Switch(text.parse().ok()?),
            Self::Whole { .. } => Value::Whole(text.parse().ok()?),
            Self::Number => Value::Number(number(text)?),
            Self::Numbers { .. } => Value::Numbers(text.split(',').map(number).collect::<Option<_>>()?),
            Self::Choice(_) => Value::Choice(text.to_owned()),
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Switch(on) => on.fmt(f),
            Self::Whole(number) => number.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Numbers(numbers) => numbers.iter().map(f32::to_string).collect::<Vec<_>>().join(",").fmt(f),
            Self::Choice(word) => word.fmt(f),
        }
    }
}

/// The type of a field of `Controls`.
pub(super) trait Field: Copy {
    const KIND: Kind;

    fn to_value(self) -> Value;

    fn from_value(value: &Value) -> Option<Self>;

    /// The first of its numbers that is not finite as a half.
    fn unusable(self) -> Option<f32> {
        None
    }
}

impl Field for bool {
    const KIND: Kind = Kind::Switch;

    fn to_value(self) -> Value {
        Value::Switch(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Switch(on) = *value { Some(on) } else { None }
    }
}

impl Field for u32 {
    const KIND: Kind = Kind::Whole { max: u32::MAX };

    fn to_value(self) -> Value {
        Value::Whole(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Whole(number) = *value { Some(number) } else { None }
    }
}

impl Field for f32 {
    const KIND: Kind = Kind::Number;

    fn to_value(self) -> Value {
        Value::Number(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        match *value {
            Value::Number(number) => Some(number),
            Value::Whole(number) => Some(number as f32),
            _ => None,
        }
    }

    fn unusable(self) -> Option<f32> {
        (!half::f16::from_f32(self).is_finite()).then_some(self)
    }
}

impl<const COUNT: usize> Field for [f32; COUNT] {
    const KIND: Kind = Kind::Numbers { count: COUNT };

    fn to_value(self) -> Value {
        Value::Numbers(self.to_vec())
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Numbers(numbers) = value { numbers.as_slice().try_into().ok() } else { None }
    }

    fn unusable(self) -> Option<f32> {
        self.into_iter().find_map(f32::unusable)
    }
}

/// Users know the styles by their numbers.
impl Field for Style {
    const KIND: Kind = Kind::Whole { max: Self::ALL.len() as u32 - 1 };

    fn to_value(self) -> Value {
        Value::Whole(self as u32)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Self::ALL.get(u32::from_value(value)? as usize).copied()
    }
}

macro_rules! fields_by_word {
    ($($name:ident),+) => {$(
        impl Field for $name {
            const KIND: Kind = Kind::Choice(Self::WORDS);

            fn to_value(self) -> Value {
                Value::Choice(self.word().to_owned())
            }

            fn from_value(value: &Value) -> Option<Self> {
                if let Value::Choice(word) = value { Self::from_word(word) } else { None }
            }
        }
    )+};
}

fields_by_word!(MaskBlend, Noise, OffScreen, Transfer);
