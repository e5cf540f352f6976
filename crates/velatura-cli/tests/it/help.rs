use crate::user::User;

#[test]
fn every_shell_completes_subcommands_and_flags() {
    let user = User::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        user.run(0, &format!("completions {shell}")).says(&["render", "import", "paper-white"]);
    }
    user.run(2, "completions csh").says(&["possible values"]);
}

#[cfg(unix)]
#[test]
fn bash_offers_a_flags_values() {
    let user = User::new();
    let ask =
        "COMP_WORDS=(velatura render --precision ex); COMP_CWORD=3; _velatura velatura ex --precision; echo $COMPREPLY";
    let script = user.run(0, "completions bash").out + ask;
    std::fs::write(user.path("script"), script).unwrap();
    assert_eq!(crate::user::run(0, std::process::Command::new("bash").arg(user.path("script"))).out, "exact\n");
}

#[test]
fn the_manual_has_a_page_for_each_subcommand() {
    let user = User::new();
    user.run(0, "manual").says(&[".TH velatura 1", "velatura\\-render(1)"]);
    user.run(0, "manual -o man/man1");
    let page = |name: &str| std::fs::read_to_string(user.path(&format!("man/man1/{name}.1"))).unwrap();
    let render = page("velatura-render");
    assert!(render.contains("paper\\-white") && !render.contains("stand\\-in"));
    assert!(page("velatura-model-import").contains("velatura model import"));
}

#[test]
fn the_short_help_fits_one_screen_and_the_long_one_has_every_setting() {
    let user = User::new();
    for subcommand in ["", "render", "studio", "reconstruct"] {
        let help = user.run(0, &format!("{subcommand} -h")).out;
        assert!(help.starts_with("Example") && help.lines().count() <= 24, "{help}");
        assert!(help.lines().all(|line| line.chars().count() <= 80), "{help}");
    }
    let help = user.run(0, "render --help").out;
    assert!(help.starts_with("Examples:"), "{help}");
    let without_flag = velatura_jobs::settings::Setting::all()
        .map(|setting| setting.name())
        .filter(|name| !help.contains(&format!("  --{}", name.replace('_', "-"))));
    assert_eq!(without_flag.collect::<Vec<_>>(), ["enabled", "ui_correction"]);
}
