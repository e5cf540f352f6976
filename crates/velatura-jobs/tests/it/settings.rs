use std::path::Path;
use velatura_jobs::settings::{Form, Setting};
use velatura_jobs::{ErrorKind, Settings, respell};

/// Settings with this one away from its default.
fn changed(setting: Setting) -> Settings {
    let candidates = match setting.form() {
        Form::Switch => &["true", "false"],
        Form::Words(words) => words,
        Form::One(_) => &["0.3", "2"],
        Form::List(_) => &["2,3", "2,3,4", "2,3,4,5", "2,3,4,5,6"],
        Form::Path(_) => &["shot_#.exr"][..],
    };
    let attempt = |text: &&str| {
        let mut settings = Settings::default();
        setting.set(&mut settings, text.as_ref()).ok()?;
        (settings != Settings::default()).then_some(settings)
    };
    candidates.iter().find_map(attempt).unwrap_or_else(|| panic!("nothing changes {}", setting.name()))
}

fn read(text: impl AsRef<[u8]>) -> velatura_jobs::Result<Settings> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("look.toml"), text).unwrap();
    Settings::from_preset(&folder.path().join("look.toml"))
}

#[test]
fn every_setting_survives_serialisation_and_has_a_name_of_its_own() {
    for setting in Setting::all() {
        let settings = changed(setting);
        let text = toml::to_string(&settings).unwrap();
        assert!(text.starts_with(&format!("{} = ", setting.name())) && text.lines().count() == 1, "{text}");
        assert_eq!(toml::from_str::<Settings>(&text).unwrap(), settings, "{text}");
    }
}

#[test]
fn the_fingerprint_has_every_setting_but_the_device_and_the_models_name() {
    let usual = Settings::default().fingerprint("abc");
    assert_eq!(usual, "model = \"sha256:abc\"\n");
    let unseen = Setting::all().filter(|&setting| changed(setting).fingerprint("abc") == usual).map(Setting::name);
    assert_eq!(unseen.collect::<Vec<_>>(), ["model", "variant", "backend", "device", "route"]);
}

#[test]
fn a_preset_is_read_as_people_write_it() {
    let text = "# Mine\r\nintensity = 0.7\r\ncolor-strength = 0\r\nsize = \"96x64\"\r\nfrom = \"1:30\"\r\n";
    let settings = read(text).unwrap();
    assert_eq!((settings.controls.intensity, settings.controls.color_strength), (0.7, 0.0));
    assert_eq!((settings.size, settings.from), (Some([96, 64]), Some(90.0)));
    assert_eq!(read(format!("\u{feff}{text}")).unwrap(), settings);
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(wide).unwrap(), settings);
}

#[test]
fn a_bad_preset_is_refused_with_the_cure() {
    for (text, cure) in [
        (&b"intensty = 1"[..], "no setting is called intensty; did you mean intensity?"),
        (b"overwrite = true", "belongs to one run"),
        (b"passes = 100", "passes is 100: give a whole number from 1 to 16"),
        (b"tone = nan", "tone is NaN"),
        (b"noise = \"loud\"", "use portable, hardware"),
        (b"layer = [\"a\", \"b\"]", "give one value"),
        (b"[grade]\ngamma = 1", "no setting is called grade"),
        (b"upscale = 2\nsize = [96, 64]", "give one of them"),
        (b"tone = ", "line 1"),
        (b"\x89PNG\xff", "is no preset"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.message.contains(cure) && error.message.contains("look.toml: "), "{error}");
        assert_eq!(error.kind, ErrorKind::Usage);
    }
}

#[test]
fn a_preset_and_the_files_beside_it_can_move_together() {
    let folder = tempfile::tempdir().unwrap();
    let mut settings = Settings::default();
    settings.mask = Some(folder.path().join("here/masks/sky.png"));
    settings.ui = Some(folder.path().join("ui.png"));
    settings.model = Some("built-in-1".into());
    settings.depth = Some("auto".into());
    let text = settings.to_preset(&folder.path().join("here/look.toml")).unwrap();
    std::fs::create_dir(folder.path().join("there")).unwrap();
    std::fs::write(folder.path().join("there/look.toml"), text).unwrap();
    settings.mask = Some(folder.path().join(Path::new("there/masks/sky.png")));
    assert_eq!(Settings::from_preset(&folder.path().join("there/look.toml")).unwrap(), settings);
}

#[test]
fn only_the_names_of_settings_are_respelt() {
    let spell = |name: &str, value: Option<&str>| format!("<{name} {value:?}>");
    assert_eq!(
        respell("it`s.png: use `scale=0.5`, `warm_up` or `apt install ffmpeg` `", spell),
        "it`s.png: use <scale Some(\"0.5\")>, <warm_up None> or `apt install ffmpeg` `"
    );
}
