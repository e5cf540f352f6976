//! The settings file: a preset, with a few keys of the layer's own and a table for each program.

use crate::hotkey::Key;
use crate::program::Program;
use anyhow::{Context, bail};
use std::path::Path;
use toml::{Table, Value};
use velatura_jobs::Settings;
use velatura_jobs::settings::{self, MotionSource, Setting};

/// Beside the controls, the settings that mean something to the layer.
const FOLLOWED: [&str; 7] = ["model", "variant", "backend", "precision", "scale", "passes", "motion"];

#[derive(Debug)]
pub struct Config {
    pub settings: Settings,
    /// The most milliseconds that a frame should take.
    pub budget: Option<f32>,
    pub hotkey: Option<Key>,
    /// Whether the program has a table of its own.
    pub has_profile: bool,
    /// The settings in the file that only apply to files.
    pub ignored: Vec<&'static str>,
}

impl Default for Config {
    fn default() -> Self {
        let hotkey = Some(Key::USUAL);
        Self { settings: Settings::default(), budget: None, hotkey, has_profile: false, ignored: Vec::new() }
    }
}

impl Config {
    /// What the file says for this program. Without a file, all is at its default.
    pub fn read(path: &Path, program: &Program) -> anyhow::Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let mut table = settings::read_preset(path)?;
        let mut this = Self::default();
        this.take_own_keys(&mut table, program).with_context(|| path.display().to_string())?;
        let is_ignored = |setting: &Setting| !setting.is_control() && !FOLLOWED.contains(&setting.name());
        let named = table.keys().filter_map(|key| Setting::named(key).ok());
        this.ignored = named.filter(is_ignored).map(Setting::name).collect();
        this.settings = Settings::from_preset_table(&table, path)?;
        Ok(this)
    }

    /// Lays the program's profile over the rest, and leaves a plain preset in `table`.
    fn take_own_keys(&mut self, table: &mut Table, program: &Program) -> anyhow::Result<()> {
        let profiles = table.remove("profile").unwrap_or_else(|| Table::new().into());
        let cure = r#"begin each profile with a line such as [profile."Game.exe"]"#;
        for (name, profile) in profiles.as_table().context(cure)? {
            let profile = profile.as_table().context(cure)?;
            if program.is_called(name) {
                self.has_profile = true;
                table.extend(profile.clone());
            }
        }
        self.budget = match table.remove("budget").map(Value::try_into::<f32>) {
            None => None,
            Some(Ok(milliseconds)) if milliseconds > 0.0 => Some(milliseconds),
            Some(_) => bail!("budget must be a number of milliseconds above 0"),
        };
        if let Some(hotkey) = table.remove("hotkey") {
            self.hotkey = Key::named(hotkey.as_str().unwrap_or_default())?;
        }
        Ok(())
    }

    pub fn follows_motion(&self) -> bool {
        self.settings.motion != Some(MotionSource::None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, command_line: &str) -> anyhow::Result<Config> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Config::read(file.path(), &Program::new([command_line, "/usr/lib/wine/wine64-preloader"]))
    }

    #[test]
    fn a_profile_lies_over_the_rest_for_its_program_alone() {
        let text = "tone = 0.5\nstructure = 2\nupscale = 2\n[profile.'my game.exe']\nstructure = 0.5\nbudget = 4\n";
        let game = read(text, "Z:\\games\\My Game.EXE\0-windowed\0/fast\0").unwrap();
        assert_eq!((game.settings.controls.tone, game.settings.controls.structure, game.budget), (0.5, 0.5, Some(4.0)));
        assert_eq!(game.ignored, ["upscale"]);
        let other = read(text, "./other\0my game.exe\0").unwrap();
        assert_eq!((other.settings.controls.structure, other.budget, other.has_profile), (2.0, None, false));
    }

    #[test]
    fn a_mistake_is_named_with_its_cure() {
        for (text, cure) in [
            ("strucure = 1", "did you mean structure?"),
            ("budget = -1", "above 0"),
            ("hotkey = 'Q'", "F1 to F12"),
            ("profile = 3", "[profile."),
        ] {
            let message = format!("{:#}", read(text, "game").unwrap_err());
            assert!(message.contains(cure), "{message}");
        }
    }
}
