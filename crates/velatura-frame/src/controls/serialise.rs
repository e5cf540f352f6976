//! `Controls` as a flat map by the table's names, in any self-describing format of serde's.

use super::{Control, Controls, Value};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::Serializer;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The f64 that has the same decimals, so that a file says 0.1 and not 0.10000000149011612.
fn as_written(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Switch(on) => serializer.serialize_bool(*on),
            Self::Whole(number) => serializer.serialize_u32(*number),
            Self::Number(number) => serializer.serialize_f64(as_written(*number)),
            Self::Numbers(numbers) => serializer.collect_seq(numbers.iter().copied().map(as_written)),
            Self::Choice(word) => serializer.serialize_str(word),
        }
    }
}

impl Serialize for Controls {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Control::all().iter().map(|control| (control.name, control.get(self))))
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("true, false, a number, a list of numbers or a word")
    }

    fn visit_bool<E>(self, on: bool) -> Result<Value, E> {
        Ok(Value::Switch(on))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(u32::try_from(number).map_or(Value::Number(number as f32), Value::Whole))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(u32::try_from(number).map_or(Value::Number(number as f32), Value::Whole))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Number(number as f32))
    }

    fn visit_str<E>(self, word: &str) -> Result<Value, E> {
        Ok(Value::Choice(word.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Value::Numbers)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ControlsVisitor;

impl<'de> Visitor<'de> for ControlsVisitor {
    type Value = Controls;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map from the names of controls to their values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Controls, A::Error> {
        let mut controls = Controls::default();
        while let Some(name) = entries.next_key::<String>()? {
            let control = Control::named(&name).map_err(de::Error::custom)?;
            control.set(&mut controls, &entries.next_value()?).map_err(de::Error::custom)?;
        }
        Ok(controls)
    }
}

impl<'de> Deserialize<'de> for Controls {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ControlsVisitor)
    }
}
