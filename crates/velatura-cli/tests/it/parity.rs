use crate::user::User;
use std::fs;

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
    ] {
        user.run(2, arguments).says(&[part]);
    }
    user.run(1, "parity --fixture nowhere").says(&["nowhere", "manifest.json"]);
}
