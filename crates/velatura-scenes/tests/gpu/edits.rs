//! Edits of a scene's shader.

use crate::{gpu, seeded};
use proptest::prelude::*;
use proptest::sample::Index;
use std::cell::RefCell;
use velatura_scenes::{Moment, Shot, built_in};

const FLAT: &str = "fn paint(p: vec2f) -> vec3f { return vec3f(0.25, 0.5, 1.0); }";

fn shot() -> Shot {
    Shot::first(32, 18, Moment::default())
}

/// Each with the line and column of its error, and a part of its message.
fn bad_edits() -> Vec<(String, [u32; 2], &'static str)> {
    let after = |text: &str| format!("{FLAT}\n{text}");
    vec![
        (after("/* é */ fn f( {}"), [2, 15], "expected"),
        (after("fn f() { let x = nothing; }"), [2, 18], "nothing"),
        (after("fn f(x: f32) -> f32 { return x + vec2u(1).x; }"), [2, 30], "Add"),
        (after("fn f() {"), [2, 9], "after this text"),
        (after("/* open"), [2, 1], "comment"),
        (String::new(), [1, 1], "needs `fn paint(p: vec2f) -> vec3f`"),
        ("\n\nfn paint() -> vec3f { return vec3f(); }".into(), [3, 1], "needs `fn paint("),
        ("\nfn paint(p: vec3f) -> vec3f { return p; }".into(), [2, 1], "needs `fn paint("),
        ("\nfn paint(p: vec2f) -> vec4f { return p.xyxy; }".into(), [2, 1], "needs `fn paint("),
        (after("@group(0) @binding(1) var image: texture_2d<f32>;"), [2, 23], "own bindings"),
        (after("@fragment fn main() {}"), [2, 11], "own entry points"),
        (after("fn canvas_fragment() {}"), [2, 4], "redefinition"),
        (after("override level: f32;"), [2, 1], "use `const`"),
        (after("var<private> big: array<vec4f, 1000000>;"), [2, 1], "8192 bytes"),
        (after("fn f() { loop { for (var i = 0; i < 2; i++) {} } }"), [2, 10], "never ends"),
        (after("fn f() { while true {} }"), [2, 10], "never ends"),
        (format!("enable f16;\n{FLAT}\nvar<private> x: f16;"), [3, 21], "f16"),
        (after(&format!("const X = 1{};", "+max(1,1)".repeat(20_000))), [2, 1], "too long"),
        (after(&format!("const X = {}1;", "-(".repeat(50_000))), [2, 1], "too long"),
        (" ".repeat(300_000), [1, 1], "256 KiB"),
    ]
}

#[test]
fn a_bad_edit_says_where_and_keeps_the_scene() {
    let Some(gpu) = gpu() else { return };
    let mut scene = built_in("ink", &gpu.device, &gpu.queue).unwrap();
    let (source, before) = (scene.source().to_owned(), gpu.draw(scene.as_mut(), &shot()));
    let wrong = bad_edits().into_iter().filter_map(|(edit, place, cause)| match scene.set_source(&edit) {
        Err(error) if [error.line, error.column] == place && error.message.contains(cause) => None,
        other => Some(format!("{edit:.120} gave {other:?}")),
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n"), "");
    assert_eq!(scene.source(), source);
    assert!(gpu.draw(scene.as_mut(), &shot()) == before);

    scene.set_source(&FLAT.replace("0.25", &format!("p.x{}", "+p.x".repeat(190)))).unwrap();
    scene.set_source(&format!("\u{feff}// As Notepad saves it.\r\n{FLAT}\r\n// No newline")).unwrap();
    assert!(scene.source().contains(FLAT) && scene.late_error().is_none());
    assert!(gpu.draw(scene.as_mut(), &shot()).color.chunks(4).all(|pixel| pixel == [0.25, 0.5, 1.0, 1.0]));
}

#[test]
fn an_edit_that_only_the_device_refuses_keeps_the_scene() {
    let Some(gpu) = gpu() else { return };
    let mut scene = built_in("cubes", &gpu.device, &gpu.queue).unwrap();
    let (source, before) = (scene.source().to_owned(), gpu.draw(scene.as_mut(), &shot()));
    // No material is bound while the floor is drawn.
    let error = scene.set_source(&source.replace("+ surface.emission", "+ material.emission")).unwrap_err();
    assert!(error.message.contains("the device refused"), "{error}");
    assert!(scene.source() == source && gpu.draw(scene.as_mut(), &shot()) == before);

    scene.set_source(&source.replace("+ surface.emission", "+ 0.5")).unwrap();
    let after = gpu.draw(scene.as_mut(), &shot());
    assert!(after.color != before.color && after.depth == before.depth);
}

#[test]
fn random_slips_never_lose_the_source() {
    let Some(gpu) = gpu() else { return };
    let scene = RefCell::new(built_in("ink", &gpu.device, &gpu.queue).unwrap());
    let source = scene.borrow().source().to_owned();
    let slips = (any::<Index>(), 0..30_usize, prop::sample::select(&["", "}", "(", "/*", "é", "@", "loop {", "\0"]));
    let check = |(place, length, text): (Index, usize, &str)| {
        let (mut scene, mut edit, start) = (scene.borrow_mut(), source.clone(), place.index(source.len()));
        edit.replace_range(start..source.len().min(start + length), text);
        let working = scene.source().to_owned();
        match scene.set_source(&edit) {
            Ok(()) => prop_assert_eq!(scene.source(), edit),
            Err(error) => prop_assert!(scene.source() == working && error.line as usize <= edit.lines().count()),
        }
        Ok(())
    };
    seeded(60).run(&slips, check).unwrap();
}
