//! The `velatura render` line for the studio's settings.

use crate::options::Settings;
use std::fmt::Display;
use std::path::Path;
use velatura::Controls;
use velatura::control::{Control, Value};

struct Line(Vec<String>);

impl Line {
    /// Adds a setting that is not at its default.
    fn setting<T: Display + PartialEq>(&mut self, flag: &str, value: T, usual: T) {
        if value != usual {
            self.0.push(format!("{flag} {value}"));
        }
    }

    /// Adds the controls that are not at their defaults.
    fn controls(&mut self, controls: &Controls) {
        for control in Control::all().iter().filter(|control| !control.is_default(controls)) {
            let flag = format!("--{}", control.name.replace('_', "-"));
            match (control.name, control.get(controls)) {
                ("enabled", _) => self.0.push("--disabled".into()),
                // The command turns it on when it is given an interface, which the studio never has.
                ("ui_correction", _) => {}
                (_, Value::Switch(_)) => self.0.push(flag),
                (_, value) => self.0.push(format!("{flag} {value}")),
            }
        }
    }

    fn path(&mut self, flag: Option<&str>, path: &Path) {
        let text = path.to_string_lossy();
        let text = if text.starts_with('-') { format!("./{text}") } else { text.into_owned() };
        self.0.extend(flag.map(String::from).into_iter().chain([quoted(&text)]));
    }
}

/// One word of a shell's command line.
fn quoted(word: &str) -> String {
    if cfg!(windows) {
        return quoted_for_powershell(word);
    }
    shlex::try_quote(word).map_or_else(|_| "''".to_owned(), Into::into)
}

/// Double quotation marks suit `cmd` too, so they are used unless a character would act inside them.
fn quoted_for_powershell(word: &str) -> String {
    if !word.contains(['$', '`', '"', '“', '”', '„']) {
        return format!("\"{word}\"");
    }
    let marks = ['\'', '‘', '’', '‚', '‛'];
    let doubled = word.chars().flat_map(|letter| std::iter::repeat_n(letter, 1 + usize::from(marks.contains(&letter))));
    format!("'{}'", doubled.collect::<String>())
}

impl Settings {
    /// The command that renders `input` to `output` with these settings, quoted for a shell.
    pub fn command(&self, input: &Path, output: &Path, mask: Option<&Path>) -> String {
        let usual = Self::default();
        let mut line = Line(vec!["velatura render".into()]);
        line.path(None, input);
        line.path(Some("-o"), output);
        if let Some(model) = &self.model {
            line.path(Some("--model"), &model.path);
        }
        if let Some(variant) = self.variant {
            line.0.push(format!("--variant {variant:?}").to_lowercase());
        }
        if let Some(device) = self.device {
            line.0.push(format!("--device {device}"));
        }
        line.setting("--backend", self.backend, usual.backend);
        line.setting("--precision", self.precision, usual.precision);
        line.setting("--upscale", self.upscale, usual.upscale);
        line.setting("--scale", self.scale, usual.scale);
        line.setting("--passes", self.passes, usual.passes);
        if !self.history {
            line.0.push("--motion none".into());
        }
        if let Some(mask) = mask {
            line.path(Some("--mask"), mask);
        }
        line.controls(&self.controls);
        line.0.join(" ")
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_changed_settings_are_named_and_names_stay_text() {
        let mut settings = Settings::default();
        assert_eq!(settings.command("a/b.exr".as_ref(), "c.exr".as_ref(), None), "velatura render a/b.exr -o c.exr");
        (settings.scale, settings.backend, settings.controls.style) =
            (0.5, velatura::Backend::Cpu, velatura::Style::Two);
        settings.upscale = 1.5;
        (settings.controls.tone, settings.controls.auto_mask, settings.controls.gain) = (-10.0, true, [1.0, 0.25, 2.0]);
        let line = settings.command("-it's $(x).jpg".as_ref(), "`y`.png".as_ref(), Some("my mask.png".as_ref()));
        let files = ["velatura", "render", "./-it's $(x).jpg", "-o", "`y`.png"];
        let rest = "--backend|cpu|--upscale|1.5|--scale|0.5|--mask|my mask.png|--style|2|--tone|-10|--auto-mask|--gain|1,0.25,2";
        assert_eq!(shlex::split(&line).unwrap(), files.into_iter().chain(rest.split('|')).collect::<Vec<_>>());
    }

    #[test]
    fn powershell_expands_nothing_in_a_name() {
        assert_eq!(quoted_for_powershell(r"C:\it's mine\a.png"), r#""C:\it's mine\a.png""#);
        assert_eq!(quoted_for_powershell("it's Ann’s $(x).png"), "'it''s Ann’’s $(x).png'");
        assert_eq!(quoted_for_powershell("“a”.png"), "'“a”.png'");
    }
}
