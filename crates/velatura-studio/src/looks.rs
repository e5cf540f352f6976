//! A few named settings of the network and the grade, to start from.

use velatura::Controls;
use velatura::control::{Control, Group};

pub struct NamedLook {
    pub name: &'static str,
    /// What it does with the built-in model.
    pub about: &'static str,
    /// Its changes to the defaults.
    set: fn(&mut Controls),
}

pub const LOOKS: [NamedLook; 5] = [
    NamedLook { name: "Natural", about: "Restores the picture, and adds fine texture. The default.", set: |_| {} },
    NamedLook {
        name: "Faithful",
        about: "Restores the picture, and adds no texture or contrast.",
        set: |it| (it.structure, it.tone) = (0.5, 0.0),
    },
    NamedLook {
        name: "Crisp",
        about: "Stronger detail and local contrast.",
        set: |it| (it.structure, it.tone, it.grade.contrast) = (2.5, 3.0, 0.1),
    },
    NamedLook {
        name: "Warm",
        about: "Natural, graded toward evening light.",
        set: |it| (it.grade.temperature, it.grade.contrast, it.grade.vibrance) = (0.3, 0.15, 0.2),
    },
    NamedLook {
        name: "Mono",
        about: "Black and white, with more contrast.",
        set: |it| (it.tone, it.grade.saturation, it.grade.contrast) = (2.0, -1.0, 0.3),
    },
];

impl NamedLook {
    /// Sets the network's controls and the grade, and leaves the rest, which suit the source and the device.
    pub fn apply(&self, controls: &mut Controls) {
        for control in Control::all() {
            if matches!(control.group, Group::Network | Group::Grade) && !matches!(control.name, "seed" | "noise") {
                control.set(controls, &control.default_value()).expect("a control takes its own default");
            }
        }
        (self.set)(controls);
    }

    pub fn is_in(&self, controls: &Controls) -> bool {
        let mut applied = *controls;
        self.apply(&mut applied);
        applied == *controls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_replaces_the_one_before_and_leaves_what_is_not_a_look() {
        let mut controls = Controls::default();
        assert!(LOOKS[0].is_in(&controls));
        (controls.gain[0], controls.seed, controls.hdr_exposure) = (0.5, 7, 2.0);
        assert!(!LOOKS.iter().any(|look| look.is_in(&controls)));
        for look in LOOKS.iter().rev() {
            look.apply(&mut controls);
            controls.check().unwrap();
            let found: Vec<_> = LOOKS.iter().filter(|it| it.is_in(&controls)).map(|it| it.name).collect();
            assert_eq!(found, [look.name]);
        }
        assert_eq!((controls.gain[0], controls.seed, controls.hdr_exposure), (1.0, 7, 2.0));
    }
}
