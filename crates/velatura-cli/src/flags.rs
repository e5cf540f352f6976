//! A flag for every setting, made from their table, and the preset that the flags override.

use crate::options::EngineOptions;
use anyhow::Result;
use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, FromArgMatches, ValueHint, value_parser};
use std::ffi::OsString;
use std::path::PathBuf;
use velatura_jobs::settings::{Form, Setting, Topic};
use velatura_jobs::{Settings, respell};

/// Any image of the interface turns it on.
const WITHOUT_FLAG: &str = "ui_correction";
/// Its flag is `--disabled`, which says the opposite.
const ENABLED: &str = "enabled";

/// A message of the jobs' library, with its settings named as flags.
pub fn with_flags(message: &str) -> String {
    respell(message, |name, value| {
        let flag = format!("--{}", name.replace('_', "-"));
        match value {
            Some(value) => format!("{flag} {value}"),
            None => flag,
        }
    })
}

pub const fn heading(topic: Topic) -> &'static str {
    match topic {
        Topic::Files => "Size and format",
        Topic::Network => "Controls",
        Topic::Grade => "Grade, in the order applied",
        Topic::Encoding => "Encoding and HDR",
        Topic::Scale => "Scale and passes",
        Topic::Masks => "Masks and interface",
        Topic::History => "History",
        Topic::Video => "Video",
        Topic::Engine => "Model and device",
    }
}

/// The flags of `render`.
pub type AllFlags = Flags<true>;
/// Those that say what the network does to a frame, for subcommands that have other ways to get their frames.
pub type LookFlags = Flags<false>;

/// The settings that were given as flags.
pub struct Flags<const ALL: bool> {
    pub preset: Option<PathBuf>,
    pub given: Vec<(Setting, OsString)>,
    pub engine: EngineOptions,
}

impl<const ALL: bool> Flags<ALL> {
    /// The settings that have a flag here, in the order of the help.
    fn offered() -> Vec<Setting> {
        let is_offered = |setting: &Setting| setting.name() != WITHOUT_FLAG && (ALL || setting.is_of_the_network());
        let mut settings: Vec<_> = Setting::all().filter(is_offered).collect();
        settings.sort_by_key(|setting| {
            let is_first =
                if setting.topic() == Topic::Network { setting.name() != ENABLED } else { !setting.is_control() };
            (setting.topic(), !is_first)
        });
        settings
    }

    /// The preset's settings or the defaults, and the flags over them.
    pub fn settings(&self) -> Result<Settings> {
        // It explains why the reference does not render.
        self.engine.backend()?;
        let mut settings = match &self.preset {
            Some(path) => Settings::from_preset(path)?,
            None => Settings::default(),
        };
        settings.set_all(&self.given)?;
        settings.check()?;
        Ok(settings)
    }

    pub fn has(&self, name: &str) -> bool {
        self.given.iter().any(|(setting, _)| setting.name() == name)
    }
}

fn flag(setting: Setting) -> Arg {
    let name = setting.name();
    let mut help = with_flags(setting.help().trim_end_matches('.'));
    if setting.form() != Form::Switch
        && let Some(default) = setting.text(&Settings::default())
    {
        help += &format!(" [default: {default}]");
    }
    // The parser keeps its names until the program ends.
    let long: &'static str = name.replace('_', "-").leak();
    let flag = Arg::new(name).long(long).help(help).help_heading(heading(setting.topic()));
    let flag = match setting.form() {
        // `--lossless=false` turns off what a preset turns on.
        Form::Switch => flag
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("BOOL")
            .value_parser(PossibleValuesParser::new(["true", "false"]))
            .hide_possible_values(true),
        Form::Words(words) => flag.value_name("WORD").value_parser(PossibleValuesParser::new(words)),
        Form::One(value) => flag.value_name(value).value_parser(value_parser!(OsString)),
        Form::List(value) => flag.value_name(value).value_parser(value_parser!(OsString)).allow_hyphen_values(true),
        Form::Path(value) => flag
            .value_name(value)
            .value_parser(OsStringValueParser::new().map(PathBuf::from))
            .value_hint(ValueHint::AnyPath),
    };
    match name {
        ENABLED => flag.long("disabled").help("Passes the source, or the back buffer, through"),
        "color_strength" => flag.alias("colour-strength"),
        "encoder_args" => flag.allow_hyphen_values(true),
        "size" => flag.conflicts_with("upscale"),
        _ => flag,
    }
}

impl<const ALL: bool> clap::Args for Flags<ALL> {
    fn augment_args(command: Command) -> Command {
        let preset = Arg::new("preset")
            .long("preset")
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .help("Read settings from a TOML file. Flags override it");
        // The engine's flags are shared with subcommands that take no settings.
        let own = Self::offered().into_iter().filter(|setting| setting.topic() != Topic::Engine);
        EngineOptions::augment_args(command.arg(preset).args(own.map(flag)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const ALL: bool> FromArgMatches for Flags<ALL> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for setting in Self::offered() {
            if matches.value_source(setting.name()) == Some(ValueSource::CommandLine)
                && let Some(text) = matches.get_raw(setting.name()).and_then(Iterator::last)
            {
                let text = if setting.name() == ENABLED { (text == "false").to_string().into() } else { text.into() };
                given.push((setting, text));
            }
        }
        let preset = matches.get_one("preset").cloned();
        Ok(Self { preset, given, engine: EngineOptions::from_arg_matches(matches)? })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
