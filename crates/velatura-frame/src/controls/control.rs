//! One row of the table, and reading and writing `Controls` by name.

use super::table::{Controls, ROWS};
use super::value::{Kind, Value};
use crate::image::InputError;
use std::ops::RangeInclusive;

/// A name is suggested for an unknown one that is at least this similar to it, by Jaro and Winkler's measure.
const NEAR: f64 = 0.8;

/// Controls that belong together in a front's help or panels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Group {
    /// What the network does, and how much of it shows.
    Network,
    /// The colour grade. Its controls are listed in the order applied.
    Grade,
    /// What the network sees of an HDR source.
    Encoding,
    /// The working scale, and passes.
    Scale,
    /// Masks, and the interface.
    Masks,
    /// What one frame takes from the one before.
    History,
}

/// What a front needs to know of one field of [`Controls`] or of its grade.
#[derive(Debug)]
#[non_exhaustive]
pub struct Control {
    /// The name of the field.
    pub name: &'static str,
    /// Where it belongs.
    pub group: Group,
    /// A sentence or two for users.
    pub help: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// For a number or a list of them: the range that a slider spans. Values outside it are allowed, up to ±65504.
    pub range: Option<RangeInclusive<f32>>,
    pub(super) read: fn(&Controls) -> Value,
    /// Gives nothing for a value of another kind.
    pub(super) write: fn(&mut Controls, &Value) -> Option<()>,
    pub(super) unusable: fn(&Controls) -> Option<f32>,
}

impl Control {
    /// Every control, in the order of the fields. Later releases add to them.
    pub fn all() -> &'static [Self] {
        ROWS
    }

    /// The control of this name. The error suggests the nearest.
    pub fn named(name: &str) -> Result<&'static Self, InputError> {
        if let Some(control) = ROWS.iter().find(|control| control.name == name) {
            return Ok(control);
        }
        let similarity = |control: &Self| strsim::jaro_winkler(control.name, name);
        let cure = match ROWS.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
            Some(nearest) if similarity(nearest) >= NEAR => format!("did you mean {}?", nearest.name),
            _ => format!("use {}", ROWS.iter().map(|control| control.name).collect::<Vec<_>>().join(", ")),
        };
        Err(InputError::new(format!("no control is called {name}: {cure}")))
    }

    /// Its value in `Controls::default()`.
    pub fn default_value(&self) -> Value {
        self.get(&Controls::default())
    }

    /// Its value in `controls`.
    pub fn get(&self, controls: &Controls) -> Value {
        (self.read)(controls)
    }

    /// Whether it is at its default in `controls`.
    pub fn is_default(&self, controls: &Controls) -> bool {
        self.get(controls) == self.default_value()
    }

    /// Gives it a value in `controls`. A value that it cannot take is refused, and changes nothing.
    pub fn set(&self, controls: &mut Controls, value: &Value) -> Result<(), InputError> {
        let mut changed = *controls;
        (self.write)(&mut changed, value).ok_or_else(|| self.refusal(&value.to_string()))?;
        self.check(&changed)?;
        *controls = changed;
        Ok(())
    }

    /// Reads a value that it can take from text: `true`, `2`, `0.5`, `1,0.9,1` or `mean`.
    pub fn parse(&self, text: &str) -> Result<Value, InputError> {
        let value = self.kind.parse(text).ok_or_else(|| self.refusal(text))?;
        self.set(&mut Controls::default(), &value)?;
        Ok(value)
    }

    fn refusal(&self, given: &str) -> InputError {
        InputError::new(format!("{} is {given}: {}", self.name, self.kind.cure()))
    }

    fn check(&self, controls: &Controls) -> Result<(), InputError> {
        match (self.unusable)(controls) {
            Some(number) => {
                Err(InputError::new(format!("{} is {number}: give a number between -65504 and 65504", self.name)))
            }
            None => Ok(()),
        }
    }
}

impl Controls {
    /// The value of the control of this name. The grade's go by their own names, such as `contrast`.
    pub fn get(&self, name: &str) -> Result<Value, InputError> {
        Ok(Control::named(name)?.get(self))
    }

    /// Sets the control of this name. An unknown name, or a value that it cannot take, changes nothing.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), InputError> {
        Control::named(name)?.set(self, value)
    }

    /// Refuses a value that is not finite as a half. Rendering checks this too.
    pub fn check(&self) -> Result<(), InputError> {
        ROWS.iter().try_for_each(|control| control.check(self))
    }
}
