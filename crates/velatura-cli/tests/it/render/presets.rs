use crate::user::User;

#[test]
fn a_saved_preset_gives_the_same_picture_and_flags_override_it() {
    let user = User::new();
    user.put_photo("a.png");
    user.put_photo("looks/mask.png");
    let look = "--style 1 --tone 0.7 --auto-mask --mask-blend max --gain 1,0.9,1 --mask looks/mask.png --upscale 2";
    user.run(0, &format!("render {look} --precision exact --save-preset looks/film.toml"));
    let text = std::fs::read_to_string(user.path("looks/film.toml")).unwrap();
    for line in ["tone = 0.7", "gain = [1.0, 0.9, 1.0]", "mask = \"mask.png\"", "precision = \"exact\""] {
        assert!(text.lines().any(|found| found == line), "{text}");
    }
    let picture = |flags: &str| {
        user.render(0, &format!("a.png -o out.png --overwrite {flags}"));
        user.image("out.png").samples
    };
    assert!(picture("--preset looks/film.toml") == picture(look));
    let overridden = picture("--tone 1 --auto-mask=false --size 72x48 --preset looks/film.toml");
    assert!(overridden == picture("--style 1 --gain 1,0.9,1 --mask looks/mask.png --size 72x48"));

    user.run(0, "render --preset looks/film.toml --precision auto --disabled --save-preset other.toml");
    let text = std::fs::read_to_string(user.path("other.toml")).unwrap();
    assert!(text.contains("enabled = false") && text.contains("mask.png") && !text.contains("precision"), "{text}");
}

#[test]
fn a_preset_replaces_nothing_unasked_and_hides_nothing() {
    let user = User::new();
    user.put_photo("a.png");
    user.run(0, "render --encoder-args -an --save-preset look.toml");
    user.run(0, "render --encoder-args -an --save-preset look.toml");
    user.run(1, "render --tone 2 --save-preset look.toml").says(&["already exists", "--overwrite"]);
    user.run(1, "render --save-preset a.png --overwrite").says(&["is no preset"]);
    user.render(0, "a.png -o out.png --preset look.toml").says(&["the preset gives ffmpeg these options: -an"]);
    std::fs::write(user.path("typo.toml"), "strcture = 1").unwrap();
    user.render(2, "a.png -o new.png --preset typo.toml").says(&["typo.toml: ", "did you mean structure?"]);
    user.render(2, "a.png -o new.png --preset absent.toml").says(&["absent.toml: "]);
    user.run(2, "render a.png --save-preset look.toml").says(&["--output"]);
}
