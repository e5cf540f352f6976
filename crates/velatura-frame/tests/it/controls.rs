//! The table of controls.

use crate::rig::{Picture, Rig, controls};
use velatura_frame::{Control, Controls, Encoding, Kind, MaskBlend, Motion, Style, Value};

/// A value that differs from the control's value in `controls`.
fn another_value(control: &Control, controls: &Controls) -> Value {
    let another_number = |number: f32| {
        let range = control.range.clone().unwrap_or_else(|| panic!("{} needs a range", control.name));
        assert!(range.contains(&number), "{} is outside its range", control.name);
        let further_end = if number - range.start() > range.end() - number { range.start() } else { range.end() };
        (number + further_end) / 2.0
    };
    match (control.kind, control.get(controls)) {
        (Kind::Switch, Value::Switch(on)) => Value::Switch(!on),
        (Kind::Whole { .. }, Value::Whole(number)) => Value::Whole(number + 1),
        (Kind::Number, Value::Number(number)) => Value::Number(another_number(number)),
        (Kind::Numbers { .. }, Value::Numbers(all)) => Value::Numbers(all.into_iter().map(another_number).collect()),
        (Kind::Choice(words), Value::Choice(word)) => {
            Value::Choice(words.iter().rfind(|other| **other != word).unwrap().to_string())
        }
        other => panic!("{} is {other:?}", control.name),
    }
}

#[test]
fn each_name_sets_its_own_field_and_survives_text_and_serde() {
    for control in Control::all() {
        let mut changed = Controls::default();
        let value = another_value(control, &changed);
        changed.set(control.name, &value).unwrap();
        let moved: Vec<_> = Control::all().iter().filter(|it| !it.is_default(&changed)).map(|it| it.name).collect();
        assert_eq!(moved, [control.name]);
        assert_eq!(control.parse(&value.to_string()), Ok(value));
        assert_eq!(serde_json::from_str::<Controls>(&serde_json::to_string(&changed).unwrap()).unwrap(), changed);
        assert!(control.help.ends_with('.') && !control.help.starts_with(' '), "{:?}", control.help);
    }
}

#[test]
fn a_file_reads_as_people_write_it() {
    let text = r#"{"style": 2, "tone": -2, "contrast": 0.1, "gain": [1, 0.5, 2], "mask_blend": "min"}"#;
    let expected = controls(|c| {
        (c.style, c.tone, c.grade.contrast) = (Style::Two, -2.0, 0.1);
        (c.gain, c.mask_blend) = ([1.0, 0.5, 2.0], MaskBlend::Min);
    });
    assert_eq!(serde_json::from_str::<Controls>(text).unwrap(), expected);
    assert_eq!(serde_json::to_value(expected).unwrap()["contrast"].to_string(), "0.1");
}

#[test]
fn a_refusal_names_the_control_and_the_cure() {
    for (text, message) in [
        (r#"{"colour-strength": 1}"#, "no control is called colour-strength: did you mean color_strength?"),
        (r#"{"xyz": 1}"#, "no control is called xyz: use enabled, style, "),
        (r#"{"style": 3}"#, "style is 3: use 0, 1, 2"),
        (r#"{"seed": -1}"#, "seed is -1: give a whole number from 0 to 4294967295"),
        (r#"{"tone": "high"}"#, "tone is high: give a number"),
        (r#"{"tone": 1e5}"#, "tone is 100000: give a number between -65504 and 65504"),
        (r#"{"gain": [1, 2]}"#, "gain is 1,2: give 3 numbers"),
        (r#"{"auto_mask": 1}"#, "auto_mask is 1: use true or false"),
        (r#"{"transfer": "near"}"#, "transfer is near: use guided, oklab"),
    ] {
        let error = serde_json::from_str::<Controls>(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    let mut untouched = Controls::default();
    assert!(untouched.set("gain", &Value::Numbers(vec![2.0, f32::NAN, 2.0])).is_err());
    assert_eq!(untouched, Controls::default());
}

/// Two frames on which every control has something to act: HDR with a mask, motion, depth and an interface, through two
/// passes at a working scale, around a network that heeds every lane.
fn two_busy_frames(controls: &Controls) -> Picture {
    let source = Picture::speckled(24, 16);
    let (motion, guide) = (Picture::flat(24, 16, [5.0, 0.0, 0.0, 0.0]), Picture::flat(24, 16, [0.9, 0.8, 0.7, 0.25]));
    let depth = Picture::from_fn(24, 16, |x, y| [1.0 + 0.004 * (x * y) as f32; 4]);
    let mut rig = Rig::with(&source, 0.5, 2, |lanes| {
        let sum: f32 = lanes.iter().enumerate().map(|(lane, value)| value / (lane + 20) as f32).sum();
        [sum, -sum, sum / 2.0, 0.0]
    });
    let mut frame = source.frame();
    frame.encoding = Encoding::Hdr;
    frame.motion = Some(Motion::pixels(motion.image()));
    frame.depth = Some(depth.image());
    frame.mask = Some(guide.image());
    frame.ui = Some(guide.image());
    rig.render(&frame, controls);
    rig.render(&frame, controls)
}

#[test]
fn every_control_has_a_formula() {
    // A graded frame rounds otherwise than a plain one, so that any control of the grade would seem to act on the latter.
    let start = controls(|c| (c.auto_mask, c.mask_blend, c.grade.contrast) = (true, MaskBlend::Mean, 0.1));
    let usual = two_busy_frames(&start);
    // Hardware noise is CUDA's alone, whose tests compare it with the portable kind.
    for control in Control::all().iter().filter(|control| control.name != "noise") {
        let mut changed = start;
        control.set(&mut changed, &another_value(control, &start)).unwrap();
        assert!(two_busy_frames(&changed) != usual, "{} changes no pixel", control.name);
    }
}
