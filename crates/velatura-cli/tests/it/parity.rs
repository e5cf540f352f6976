use crate::user::User;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fs;
use velatura::{Backend, Controls, Format, Frame, Image, ImageMut, Model, Precision, Renderer};
use velatura_net::check::parity::vendor::SAMPLES;
use velatura_net::f16;

#[test]
fn the_digests_match_and_a_changed_fixture_is_traced_to_its_element() {
    let user = User::new();
    let small = "--backend cpu --model test-small";
    user.run(0, &format!("parity --golden --size 33x33 --repeat 1 --dump made {small}")).says(&["37 checks pass"]);
    user.run(0, &format!("parity --fixture made --repeat 0 {small}")).says(&["37 checks pass", "precision exact"]);
    user.run(1, "parity --fixture made --model test-large").says(&["another model"]);

    let mut codes = fs::read(user.path("made/block-3.e4m3")).unwrap();
    codes[(80 + 2) * 64 + 5] ^= 1;
    fs::write(user.path("made/block-3.e4m3"), codes).unwrap();
    let seen = user.run(1, &format!("parity --fixture made --repeat 0 --bisect {small}"));
    seen.says(&["1 of 37 checks fail", "the first to differ is block-3", "x 2, y 1, channel 5"]);
}

#[test]
fn wrong_usage_is_explained() {
    let user = User::new();
    for (arguments, part) in [
        ("parity", "--golden"),
        ("parity --golden --fixture x", "cannot be used with"),
        ("parity --golden --size 100x100", "use 33x33, 333x517"),
        ("parity --golden --route mmx", "portable"),
        ("parity --golden --route all --backend cuda", "--backend cpu"),
        ("parity --golden --dump x", "one `--model` and one `--size`"),
        ("parity --golden --backend reference --precision fast", "always exact"),
        ("parity --vendor --precision fast", "only exact"),
        ("parity --vendor --size 33x33", "cannot be used with"),
    ] {
        user.run(2, arguments).says(&[part]);
    }
    user.run(1, "parity --fixture nowhere").says(&["nowhere", "manifest.json"]);
}

#[test]
fn a_picture_makes_a_fixture_whose_output_is_the_render() {
    let user = User::new();
    let pixels: Vec<u8> = (0..7 * 5 * 4).map(|i| if i % 4 == 3 { 255 } else { (i * 37 % 256) as u8 }).collect();
    let mut encoder = png::Encoder::new(fs::File::create(user.path("in.png")).unwrap(), 7, 5);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    let small = "--backend cpu --model test-small --precision exact";
    user.run(0, &format!("render in.png -o out.png --seed 3 --tone 0.5 --fixture made {small}"));
    user.run(2, "render in.png -o scaled.png --fixture other --scale 0.5");
    fs::write(user.path("in.y4m"), "YUV4MPEG2 W2 H2 F25:1 C420\nFRAME\nYYYYUV").unwrap();
    user.run(2, "render in.y4m -o out.y4m --fixture other").says(&["takes one picture"]);

    let mut rendered = vec![0; pixels.len()];
    let decoder = png::Decoder::new(std::io::Cursor::new(fs::read(user.path("out.png")).unwrap()));
    decoder.read_info().unwrap().next_frame(&mut rendered).unwrap();
    assert_ne!(rendered, pixels);
    fs::write(user.path("made/output.rgba8"), rendered).unwrap();
    user.run(0, &format!("parity --fixture made --repeat 0 {small}")).says(&["37 checks pass"]);

    // The same from the colour and the controls, where the noise is the CPU's.
    let color: Vec<u8> = pixels.iter().flat_map(|&code| (f32::from(code) / 255.0).to_le_bytes()).collect();
    fs::write(user.path("made/proxy.f32"), color).unwrap();
    let mut manifest: Value = serde_json::from_slice(&fs::read(user.path("made/manifest.json")).unwrap()).unwrap();
    manifest["inputFeatures"] = Value::Null;
    manifest["proxy"] = json!({ "file": "proxy.f32", "width": 7, "height": 5 });
    (manifest["seed"], manifest["autoMask"]) = (json!(3), json!(false));
    manifest["conditioning"] = json!({ "localTone": 0.5, "localStructure": 1, "skinStructure": -1, "style": 0 });
    fs::write(user.path("made/manifest.json"), manifest.to_string()).unwrap();
    user.run(0, &format!("parity --fixture made --repeat 0 {small}")).says(&["37 checks pass", "Portable noise"]);
}

#[test]
fn the_vendors_frames_are_hashed_as_the_renderer_gives_them_and_the_mismatch_is_explained() {
    let model = Model::open("test-small").unwrap();
    let builder = Renderer::builder(&model, 256, 256).backend(Backend::Cpu).precision(Precision::Exact);
    let (color, mut rgb) = (SAMPLES[1].color(), vec![f16::ZERO; 256 * 256 * 3]);
    let frame = Frame::new(Image::new(&color, 256, 256, Format::RgbaF16).unwrap());
    let mut output = ImageMut::new(&mut rgb, 256, 256, Format::RgbF16).unwrap();
    builder.build().unwrap().render(&frame, &Controls::default(), &mut output).unwrap();
    let floats: Vec<u8> = rgb.iter().flat_map(|half| half.to_f32().to_le_bytes()).collect();

    let user = User::new();
    let mut command = user.command("parity --vendor --model test-small --backend cpu");
    let seen = crate::user::run(1, command.env("CUDA_VISIBLE_DEVICES", ""));
    seen.says(&["2 of 2 checks fail", &format!("ramps: digest {:x}", Sha256::digest(floats))]);
    seen.says(&["This mismatch is expected", "this is another", "portable noise stood in"]);
}
