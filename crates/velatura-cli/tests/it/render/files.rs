use super::painted;
use crate::user::User;
use velatura_media::Depth;

#[test]
fn one_bad_file_does_not_stop_a_folder() {
    let user = User::new();
    ["in/a10.png", "in/a9.JPG", "in/z.webp", "in/deeper/b.tif", "in/.hidden.png"]
        .iter()
        .for_each(|name| user.put_photo(name));
    user.put("in/other_size.png", painted(1, 1, Depth::U16, super::texture));
    std::fs::write(user.path("in/broken.png"), b"\x89PNG\r\n").unwrap();
    std::fs::write(user.path("in/notes.txt"), "hello").unwrap();
    std::fs::copy(user.path("in/a10.png"), user.path("in/really_png.jpg")).unwrap();
    let seen = user.render(1, "in -o in/done --json");
    seen.says(&["broken.png: this PNG file is damaged", "notes.txt", "--recursive", "1 of 6 files failed"]);
    assert_eq!(user.names("in/done"), ["a10.png", "a9.JPG", "other_size.png", "really_png.png", "z.webp"]);
    let json = seen.json();
    assert_eq!((json["done"].as_u64(), json["failed"].as_u64()), (Some(5), Some(1)));
    assert!(json["files"][5]["mean_change"].as_f64().unwrap() > 1.0);

    std::fs::remove_file(user.path("in/broken.png")).unwrap();
    assert_eq!(user.render(0, "in -o in/done -r --format exr --json").json()["done"], 6);
    assert_eq!(user.names("in/done/deeper"), ["b.exr"]);
}

#[test]
fn inputs_are_never_replaced_and_outputs_only_when_told() {
    let user = User::new();
    ["a.png", "mask.png", "old.png", "b/a.png", "b/a.jpg"].iter().for_each(|name| user.put_photo(name));
    let before = std::fs::read(user.path("a.png")).unwrap();
    std::fs::hard_link(user.path("a.png"), user.path("hard.png")).unwrap();
    #[cfg_attr(windows, expect(unused_mut, reason = "only Unix adds symbolic links"))]
    let mut outputs = vec!["a.png", "./b/../a.png", "missing/../a.png", ".", "hard.png", "mask.png --mask mask.png"];
    #[cfg(unix)]
    for (target, link) in [("a.png", "soft.png"), (".", "here")] {
        std::os::unix::fs::symlink(target, user.path(link)).unwrap();
        outputs.push(link);
    }
    for output in outputs {
        user.render(1, &format!("a.png --overwrite -o {output}")).says(&["never replaced"]);
    }
    user.render(1, "b/a.jpg a.png -o . --format png --overwrite").says(&["2 of 2 files failed"]);
    user.render(1, "a.png -o old.png").says(&["already exists; pass --overwrite"]);
    for name in ["a.png", "mask.png", "old.png"] {
        assert_eq!(std::fs::read(user.path(name)).unwrap(), before);
    }
    user.render(0, "a.png -o old.png --overwrite");
    assert_ne!(std::fs::read(user.path("old.png")).unwrap(), before);
    user.render(1, "a.png b/a.png -o c --overwrite").says(&["is also that of a.png", "1 of 2"]);
    user.render(0, "a.png ./a.png -o d");
}

#[test]
fn wrong_usage_and_missing_files_say_what_to_do() {
    let user = User::new();
    ["a.png", "b.png"].iter().for_each(|name| user.put_photo(name));
    user.render(2, "a.png -o out.bmp").says(&["end it in png"]);
    user.render(2, "a.png b.png -o out.png").says(&["give a folder"]);
    user.render(2, "a.png -o out --format gif").says(&["--format gif"]);
    user.render(2, "a.png -o out.png --tone nan").says(&["--tone is NaN"]);
    user.render(2, "a.png -o out.png --scale 2").says(&["up to 1"]);
    user.render(1, "nowhere.png -o out.png").says(&["nowhere.png: "]);
    user.render(1, "shot_##.png -o out").says(&["has nothing to render"]);
    user.render(1, "a.png -o out.png --rect 40,0,9,9").says(&["inside the 48x32 picture"]);
    user.render(1, "a.png b.png -o out --model nowhere").says(&["nowhere"]);
    assert_eq!(user.names("."), ["a.png", "b.png"]);
}

#[test]
fn a_picture_past_the_limit_is_refused() {
    let user = User::new();
    user.put("long.png", painted(40000, 1, Depth::U8, super::texture));
    user.render(1, "long.png -o out.png").says(&["long.png", "40000x1", "past the limit"]);
}

#[test]
fn a_folder_is_run_again_without_its_finished_files() {
    let user = User::new();
    ["in/a.png", "in/b.png", "in/c.png"].iter().for_each(|name| user.put_photo(name));
    user.render(0, "in/b.png -o out --intensity 0");
    let seen = user.render(0, "in -o out --resume --json");
    let json = seen.says(&["skipped 1 of 3 files"]).json();
    assert_eq!([&json["done"], &json["skipped"], &json["failed"]], [2, 1, 0]);
    assert!(user.image("out/b.png").samples == user.image("in/b.png").samples);
    assert_eq!(user.render(0, "in -o out --resume --json").json()["skipped"], 3);
    assert_eq!(user.render(0, "in -o out --resume --overwrite --json").json()["done"], 3);
    user.render(1, "in -o in --resume").says(&["never replaced"]);
}

#[test]
fn too_many_passes_are_wrong_usage_once() {
    let user = User::new();
    ["in/a.png", "in/b.png"].iter().for_each(|name| user.put_photo(name));
    assert_eq!(
        user.render(2, "in -o out --passes 100").err,
        "error: --passes is 100: give a whole number from 1 to 16\n"
    );
}

#[test]
fn only_a_result_that_is_shown_is_held_to_the_networks_limits() {
    let user = User::new();
    user.put("long.png", painted(20000, 2, Depth::U16, super::texture));
    user.run(1, "render long.png -o out.png").says(&["the network's limit", "(--scale 0.81)"]);
    for flags in ["--intensity 0", "--disabled"] {
        let seen = user.run(0, &format!("render long.png -o out.png --overwrite {flags}"));
        assert!(!seen.err.contains("warning"), "{}", seen.err);
        assert!(user.image("out.png").samples == user.image("long.png").samples);
    }
}

#[test]
fn a_closed_standard_error_stops_nothing() {
    let user = User::new();
    user.put_photo("a.png");
    for (status, arguments) in [(0, "render a.png -o out.png --skin 1"), (1, "render nowhere.png -o other.png")] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        crate::user::run(status, user.command(arguments).stderr(writer));
    }
    assert_eq!(user.names("."), ["a.png", "out.png"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_picture_that_does_not_fit_under_a_memory_limit_is_refused_and_the_folder_goes_on() {
    let user = User::new();
    user.put_photo("in/a.png");
    user.put_photo("in/z.png");
    user.put("in/large.png", painted(4000, 4000, Depth::U8, |_, _| [0.5; 4]));
    // Its header alone claims more than the limit.
    let mut huge = png::Encoder::new(std::fs::File::create(user.path("in/vast.png")).unwrap(), 16000, 16000);
    huge.set_color(png::ColorType::Rgba);
    huge.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0x78, 1]).unwrap();
    for limit in ["-v 1200000", "-d 700000"] {
        // The scale and the passes make the renderer large beside the picture.
        let settings = "--backend cpu --model built-in-1 --scale 0.99 --passes 3";
        let script = format!("ulimit {limit} && exec \"$0\" render in -o out --overwrite --json {settings}");
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_velatura")]).current_dir(user.path("."));
        let json = crate::user::run(1, command.env("RAYON_NUM_THREADS", "2")).json();
        assert_eq!(user.names("out"), ["a.png", "z.png"]);
        // With history, which pictures have no use for, the renderer's need would be told in GiB.
        for (index, cure) in [(1, "MiB, and the CPU"), (1, "would fit (--scale 0."), (2, "decoding it needs")] {
            let file = &json["files"][index];
            assert!(file["error_kind"] == "too_large" && file["error"].as_str().unwrap().contains(cure), "{file}");
        }
    }
}
