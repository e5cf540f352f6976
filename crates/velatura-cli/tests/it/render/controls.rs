use super::{painted, texture};
use crate::user::User;
use std::collections::HashMap;
use velatura_media::image::Alpha;
use velatura_media::{Depth, Samples};

fn user() -> User {
    let user = User::new();
    user.put_photo("a.png");
    user.put("a.exr", painted(48, 32, Depth::F32, |x, y| [texture(x, y)[0] * 3.0, 0.3, 0.1, 1.0]));
    user.put("half.png", painted(2, 1, Depth::U8, |x, _| [x, x, x, 1.0]));
    user.put("mask.png", painted(5, 5, Depth::U8, texture));
    user.put("back.png", painted(48, 32, Depth::U8, |x, y| texture(y, x)));
    let mut ui = painted(48, 32, Depth::U8, |x, y| [1.0, 0.0, 0.0, texture(x, y)[1]]);
    ui.alpha = Alpha::Straight;
    user.put("ui.png", ui);
    user
}

#[test]
fn every_flag_gives_a_picture_of_its_own_and_no_warning() {
    let user = user();
    let plain = "|--style 1|--style 2|--tone -0.5|--structure 0.5|--auto-mask|--auto-mask --skin 0.2|--intensity 0.7|\
        --colour-strength 0|--seed 7|--disabled|--black 0.1|--white 0.9|--temperature -0.2|--tint 0.2|--exposure -0.2|\
        --contrast 0.4|--zones -1,0,0.5,0,1|--gamma 0.2|--saturation -0.5|--vibrance 0.5|--gain 1,0.8,1|--encoding linear|\
        --scale 0.5|--scale 0.5 --transfer oklab|--passes 2|--passes 2 --later-tone 1|--mask mask.png|--rect 4,4,9,9|\
        --mask mask.png --auto-mask --mask-blend min|--mask mask.png --auto-mask --mask-blend max|\
        --mask mask.png --auto-mask --mask-blend mean|--ui ui.png|--ui-alpha half.png|--back-buffer back.png";
    let others =
        ["ui.png", "ui.png --alpha premultiplied", "a.exr", "a.exr --paper-white 3", "a.exr --hdr-exposure -1"];
    let mut results = HashMap::new();
    for arguments in plain.split('|').map(|flags| format!("a.png {flags}")).chain(others.map(String::from)) {
        let seen = user.render(0, &format!("{arguments} -o out.tif --overwrite"));
        assert!(!seen.err.contains("warning"), "{arguments}: {}", seen.err);
        let twin = results.insert(std::fs::read(user.path("out.tif")).unwrap(), arguments.clone());
        assert_eq!(twin, None, "{arguments} gives the same picture");
    }
}

#[test]
fn what_a_built_in_model_ignores_is_named_and_changes_nothing() {
    let user = user();
    let render = |model: &str, flags: &str| {
        let seen =
            user.run(0, &format!("render a.png -o out.png --overwrite --json --backend cpu --model {model} {flags}"));
        let warnings: Vec<String> = serde_json::from_value(seen.json()["warnings"].take()).unwrap();
        let flags: Vec<_> = warnings.iter().map(|warning| warning.split_once(" has no effect: ").unwrap().0).collect();
        (flags.join(" "), user.image("out.png").samples)
    };
    for (model, reads_noise) in [("built-in", true), ("built-in-1", false)] {
        let (_, plain) = render(model, "--tone 0");
        let (named, found) = render(model, "--tone 0 --style 1 --auto-mask --skin 0.3");
        assert!(named == "--style --auto-mask --skin" && found == plain, "{model}: {named}");
        let (named, found) = render(model, "--tone 0 --seed 7");
        assert_eq!((named.as_str(), found != plain), (if reads_noise { "" } else { "--seed" }, reads_noise));
    }
    assert_eq!(render("built-in-1", "--style 1 --auto-mask --mask mask.png --mask-blend mean").0, "");
}

#[test]
fn flags_that_can_do_nothing_are_named() {
    let user = user();
    let flags = "--skin=0.5 --mask-blend=min --paper-white=2 --transfer=oklab --later-tone=1 --off-screen=clamp \
        --depth=auto --motion-scale=1,-1 --quality=80 --layer=x --page=1 --advance-seed --alpha=premultiplied";
    let seen = user.render(0, &format!("a.png -o out.png {flags}"));
    for flag in flags.split_whitespace() {
        seen.says(&[&format!("warning: {} has no effect: ", flag.split('=').next().unwrap())]);
    }
    user.render(0, "a.png -o zero.png --intensity 0 --style 1").says(&["--style has no effect: intensity is 0"]);
}

#[test]
fn a_rectangle_and_a_mask_change_only_where_both_are() {
    let user = user();
    user.render(0, "a.png -o out.png --rect 10,8,30,4 --mask half.png");
    let (before, after) = (user.image("a.png").samples, user.image("out.png").samples);
    for index in 0..48 * 32 {
        let inside = (24..40).contains(&(index % 48)) && (8..12).contains(&(index / 48));
        assert_eq!(before.get(index) != after.get(index), inside, "pixel {index}");
    }
}

#[test]
fn grey_stays_grey_unless_it_is_tinted() {
    let user = User::new();
    let mut grey = painted(9, 9, Depth::U16, texture);
    grey.grey = true;
    user.put("grey.png", grey);
    user.render(0, "grey.png -o plain.png");
    user.render(0, "grey.png -o warm.png --temperature 0.3");
    assert!(user.image("plain.png").grey && !user.image("warm.png").grey);
    assert_eq!(user.image("plain.png").samples.depth(), Depth::U16);
}

#[test]
fn a_comparison_holds_the_source_the_result_and_the_grade() {
    let user = user();
    for arguments in
        ["result.png", "graded.png --gamma 1", "side.png --gamma 1 --compare side", "split.png --compare split"]
    {
        user.render(0, &format!("a.png -o {arguments}"));
    }
    let last_row = |name: &str| {
        let image = user.image(name);
        let Samples::U8(pixels) = image.samples else { panic!("{name} is not 8-bit") };
        pixels[pixels.len() - image.width..].to_vec()
    };
    assert_eq!(last_row("side.png"), ["a.png", "result.png", "graded.png"].map(last_row).concat());
    assert_eq!(last_row("split.png")[..24], last_row("a.png")[..24]);
    assert_eq!(last_row("split.png")[25..], last_row("result.png")[25..]);
    user.render(0, "a.exr -o diff.jpg --compare diff");
    assert_eq!(user.image("diff.jpg").width, 96);
}
