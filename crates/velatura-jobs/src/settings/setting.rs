//! Any one setting, whether a control or not, and reading and writing [`Settings`] by name.

use super::table::{Form, ROWS, Row, Settings, Topic};
use super::value::to_text;
use crate::{Error, Result};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::ffi::OsStr;
use toml::{Table, Value};
use velatura::control::{Control, Group, Kind};

/// A name is suggested for an unknown one that is at least this similar to it, by Jaro and Winkler's measure.
const NEAR: f64 = 0.8;
/// What a job has beside its settings, and messages name in the same way.
const OTHER_NAMES: &[&str] = &[
    "overwrite",
    "resume",
    "recursive",
    "fixture",
    "stand_in",
    "preset",
    "neural",
    "adapter",
    "roughness",
    "no_denoise",
];

/// What a front needs to know of one setting.
#[derive(Clone, Copy)]
pub struct Setting(Origin);

#[derive(Clone, Copy)]
enum Origin {
    Control(&'static Control),
    Row(&'static Row),
}

impl Setting {
    /// Every setting: first the controls, and then the rest.
    pub fn all() -> impl Iterator<Item = Self> {
        Control::all().iter().map(Origin::Control).chain(ROWS.iter().map(Origin::Row)).map(Self)
    }

    /// The setting of this name, in which `-` may stand for `_`. The error suggests the nearest.
    pub fn named(name: &str) -> Result<Self> {
        let wanted = name.replace('-', "_");
        if let Some(setting) = Self::all().find(|setting| setting.name() == wanted) {
            return Ok(setting);
        }
        let similarity = |known: &str| strsim::jaro_winkler(known, &wanted);
        let nearest = Self::all().map(Self::name).max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
        let cure = match nearest {
            _ if wanted == "disabled" => "; say enabled = false".to_owned(),
            _ if OTHER_NAMES.contains(&wanted.as_str()) => "; it belongs to one run, and not to a look".to_owned(),
            Some(nearest) if similarity(nearest) >= NEAR => format!("; did you mean {nearest}?"),
            _ => String::new(),
        };
        Err(Error::usage(format!("no setting is called {name}{cure}")))
    }

    /// Its name, with `_` between words.
    pub fn name(self) -> &'static str {
        match self.0 {
            Origin::Control(control) => control.name,
            Origin::Row(row) => row.name,
        }
    }

    /// Whether it is one of [`velatura::Controls`].
    pub fn is_control(self) -> bool {
        matches!(self.0, Origin::Control(_))
    }

    /// Whether it says what the network does to a frame, wherever that comes from and goes to.
    pub fn is_of_the_network(self) -> bool {
        self.is_control() || matches!(self.topic(), Topic::Encoding | Topic::Scale | Topic::Engine)
    }

    /// A sentence or two for users, which name other settings as [`respell`] describes.
    pub fn help(self) -> &'static str {
        match self.0 {
            Origin::Control(control) => control.help,
            Origin::Row(row) => row.help,
        }
    }

    /// Where it belongs.
    pub fn topic(self) -> Topic {
        match self.0 {
            Origin::Row(row) => row.topic,
            Origin::Control(control) => match control.group {
                Group::Grade => Topic::Grade,
                Group::Encoding => Topic::Encoding,
                Group::Scale => Topic::Scale,
                Group::Masks => Topic::Masks,
                Group::History => Topic::History,
                _ => Topic::Network,
            },
        }
    }

    /// How its value is written.
    pub fn form(self) -> Form {
        match self.0 {
            Origin::Row(row) => row.form,
            Origin::Control(control) => match control.kind {
                Kind::Switch => Form::Switch,
                Kind::Choice(words) => Form::Words(words),
                Kind::Whole { .. } => Form::One("N"),
                Kind::Numbers { .. } => Form::List("NUMBERS"),
                _ => Form::One("NUMBER"),
            },
        }
    }

    fn get(self, settings: &Settings) -> Option<Value> {
        match self.0 {
            Origin::Control(control) => Value::try_from(control.get(&settings.controls)).ok(),
            Origin::Row(row) => (row.get)(settings),
        }
    }

    /// Its value as [`Self::set`] reads it, unless it is left open.
    pub fn text(self, settings: &Settings) -> Option<String> {
        self.get(settings).as_ref().map(to_text)
    }

    /// Gives it the value that a text spells: `true`, `0.5`, `1,0.9,1`, a word or a path.
    pub fn set(self, settings: &mut Settings, text: &OsStr) -> Result<()> {
        let (name, shown) = (self.name(), text.to_string_lossy());
        match self.0 {
            Origin::Row(row) => (row.set)(settings, text).map_err(|cure| format!("`{name}` is {shown}: {cure}")),
            // The library's refusal begins with the name.
            Origin::Control(control) => control
                .parse(&shown)
                .and_then(|value| control.set(&mut settings.controls, &value))
                .map_err(|error| error.to_string().replacen(name, &format!("`{name}`"), 1)),
        }
        .map_err(Error::usage)
    }

    /// Refuses a value that [`Self::set`] would not have taken.
    pub(super) fn check(self, settings: &Settings) -> Result<()> {
        match self.text(settings) {
            Some(text) => self.set(&mut Settings::default(), text.as_ref()),
            None => Ok(()),
        }
    }
}

impl Settings {
    /// Whether the setting of this name is not at its default.
    pub fn is_set(&self, name: &str) -> bool {
        let setting = Setting::all().find(|setting| setting.name() == name);
        setting.is_some_and(|setting| setting.get(self) != setting.get(&Self::default()))
    }

    /// The settings that are not at their defaults.
    pub(super) fn changed(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let set = Setting::all().filter(|setting| self.is_set(setting.name()));
        set.filter_map(|setting| Some((setting.name(), setting.get(self)?)))
    }

    /// Sets each of `given` from its text, over what is there. `upscale` and `size` take each other's place.
    pub fn set_all(&mut self, given: &[(Setting, impl AsRef<OsStr>)]) -> Result<()> {
        if given.iter().any(|(setting, _)| matches!(setting.name(), "upscale" | "size")) {
            self.upscale = 1.0;
            self.size = None;
        }
        // A variant is one of the model that it was given with.
        if given.iter().any(|(setting, _)| setting.name() == "model") {
            self.variant = None;
        }
        given.iter().try_for_each(|(setting, text)| setting.set(self, text.as_ref()))
    }

    /// Sets those that a table has, over what is there.
    pub fn set_table(&mut self, table: &Table) -> Result<()> {
        let mut given = Vec::new();
        for (name, value) in table {
            let setting = Setting::named(name)?;
            if value.is_table() || (value.is_array() && !matches!(setting.form(), Form::List(_))) {
                return Err(Error::usage(format!("`{}` is {value}: give one value", setting.name())));
            }
            given.push((setting, to_text(value)));
        }
        self.set_all(&given)
    }
}

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.changed())
    }
}

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut settings = Self::default();
        settings.set_table(&Table::deserialize(deserializer)?).map_err(D::Error::custom)?;
        Ok(settings)
    }
}

/// Puts a message into a front's own words.
///
/// A message names a setting as `` `warm_up` ``, or with a value as `` `scale=0.5` ``. `spell` gets the name and the
/// value, and gives what takes their place. All other text stays as it is.
pub fn respell(message: &str, spell: impl Fn(&str, Option<&str>) -> String) -> String {
    let is_known = |name| OTHER_NAMES.contains(&name) || Setting::all().any(|setting| setting.name() == name);
    let mut respelt = String::new();
    let mut rest = message;
    while let Some((before, after)) = rest.split_once('`')
        && let Some((quoted, after_quoted)) = after.split_once('`')
    {
        respelt += before;
        let (name, value) = match quoted.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (quoted, None),
        };
        if is_known(name) {
            respelt += &spell(name, value);
            rest = after_quoted;
        } else {
            // The mark may be part of a file's name, so the next one may open a setting.
            respelt.push('`');
            rest = after;
        }
    }
    respelt + rest
}
