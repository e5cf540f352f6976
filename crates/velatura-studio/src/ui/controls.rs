//! A widget for each row of the table of controls. A new control appears in the column of its group.

use super::slider::Slider;
use super::theme::{BLUE, GREEN, RED, ROW};
use super::widgets::{choice, row, sentence, switch};
use eframe::egui::{Button, DragValue, Ui, Vec2};
use velatura::Controls;
use velatura::control::{Control, Group, Kind, Value};

/// These have no widget of their own: the command sets them, and the switch to advance the seed stands beside the seed.
const WITHOUT_WIDGET: [&str; 8] =
    ["enabled", "noise", "advance_seed", "off_screen", "depth_tolerance", "ui_correction", "paper_white", "later_tone"];
/// The grade as people reach for it, which is not the order in which it is applied.
const GRADE_ORDER: [&str; 9] =
    ["gain", "exposure", "contrast", "saturation", "temperature", "tint", "vibrance", "gamma", "zones"];
const ZONES: [&str; 5] = ["Blacks", "Shadows", "Midtones", "Highlights", "Whites"];
/// A whole number below this is chosen from segments, and not typed.
const MOST_SEGMENTS: u32 = 5;

/// A column of the deck.
#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Source,
    Network,
    Mask,
    Grade,
    Engine,
}

/// What decides whether some controls can act.
#[derive(Clone, Copy, Default)]
pub struct Circumstances {
    pub is_hdr: bool,
    pub is_scaled: bool,
}

impl Column {
    fn of(control: &Control) -> Self {
        match control.group {
            _ if control.name == "advance_seed" => Self::Network,
            Group::Encoding | Group::History => Self::Source,
            Group::Masks => Self::Mask,
            Group::Grade => Self::Grade,
            Group::Scale => Self::Engine,
            _ => Self::Network,
        }
    }

    fn shown(self) -> Vec<&'static Control> {
        let is_shown = |control: &&Control| Self::of(control) == self && !WITHOUT_WIDGET.contains(&control.name);
        let mut shown: Vec<_> = Control::all().iter().filter(is_shown).collect();
        shown.sort_by_key(|control| GRADE_ORDER.iter().position(|name| *name == control.name).unwrap_or(usize::MAX));
        shown
    }

    /// Shows its controls.
    pub fn show(self, ui: &mut Ui, controls: &mut Controls, circumstances: Circumstances) {
        for control in self.shown() {
            let can_act = match control.name {
                "skin" | "mask_blend" => controls.auto_mask,
                "hdr_exposure" => circumstances.is_hdr,
                "transfer" => circumstances.is_scaled,
                _ => true,
            };
            ui.add_enabled_ui(can_act, |ui| show(ui, control, controls));
        }
    }

    /// Gives the controls that it shows their defaults.
    pub fn reset(self, controls: &mut Controls) {
        for control in self.shown() {
            set(control, controls, &control.default_value());
        }
        if self == Self::Network {
            controls.advance_seed = Controls::default().advance_seed;
        }
    }
}

fn set(control: &Control, controls: &mut Controls, value: &Value) {
    // Only a number that was typed can be refused, and the widget then shows the old one again.
    let _ = control.set(controls, value);
}

fn label(control: &Control) -> String {
    match control.name {
        "color_strength" => "Colour".into(),
        "hdr_exposure" => "HDR stops".into(),
        "mask_blend" => "With auto".into(),
        "transfer" => "Enlarge".into(),
        "black" => "Black point".into(),
        "white" => "White point".into(),
        name => sentence(&name.replace('_', " ")),
    }
}

fn show(ui: &mut Ui, control: &Control, controls: &mut Controls) {
    let (label, help) = (label(control), control.help);
    let mut value = control.get(controls);
    match (&mut value, control.kind, control.default_value()) {
        (Value::Switch(on), ..) => _ = switch(ui, &label, help, on),
        (Value::Whole(number), Kind::Whole { max: max @ ..MOST_SEGMENTS }, _) => {
            segments(ui, control, number, (0..=max).collect());
        }
        (Value::Whole(number), ..) => row(ui, &label, help, |ui| {
            let size = Vec2::new((ui.available_width() - ui.spacing().item_spacing.x) / 2.0, ROW);
            ui.add_sized(size, DragValue::new(number).speed(0.1))
                .accessible_name(format!("{label} value"))
                .on_hover_text(help);
            if control.name == "seed" {
                let advance = ui.add_sized(size, Button::new("Advance").selected(controls.advance_seed));
                controls.advance_seed ^= advance.on_hover_text("New noise for each frame.").clicked();
            }
        }),
        (Value::Number(number), _, Value::Number(neutral)) => slider(control, &label, neutral).show(ui, number),
        (Value::Numbers(numbers), _, Value::Numbers(neutral)) => sliders(ui, control, numbers, &neutral),
        (Value::Choice(word), Kind::Choice(words), _) => {
            segments(ui, control, word, words.iter().map(|word| word.to_string()).collect());
        }
        _ => unreachable!("{} is of a kind that has no widget", control.name),
    }
    set(control, controls, &value);
}

fn slider<'a>(control: &'a Control, label: &'a str, neutral: f32) -> Slider<'a> {
    match control.name {
        // The network's inputs are not clamped, and far outside their usual range they give effects of their own.
        "tone" | "structure" | "skin" => Slider::new(label, -10.0..=30.0, neutral, control.help).fine_within(0.7),
        _ => Slider::new(label, control.range.clone().unwrap_or(0.0..=1.0), neutral, control.help),
    }
}

/// A slider for each number of a list.
fn sliders(ui: &mut Ui, control: &Control, numbers: &mut [f32], neutral: &[f32]) {
    for (index, (number, &neutral)) in numbers.iter_mut().zip(neutral).enumerate() {
        match control.name {
            "gain" => {
                let (label, colour) = [("Red", RED), ("Green", GREEN), ("Blue", BLUE)][index];
                slider(control, label, neutral).colour(colour).show(ui, number);
            }
            "zones" => slider(control, ZONES[index], neutral).show(ui, number),
            _ => slider(control, &format!("{} {}", label(control), index + 1), neutral).show(ui, number),
        }
    }
}

fn segments<T: PartialEq + Clone + ToString>(ui: &mut Ui, control: &Control, value: &mut T, options: Vec<T>) {
    let texts: Vec<_> = options.iter().map(|option| segment_text(control, &option.to_string())).collect();
    let choices: Vec<_> =
        options.into_iter().zip(&texts).map(|(option, (label, tip))| (option, label.as_str(), *tip)).collect();
    choice(ui, &label(control), control.help, value, &choices);
}

/// The label and the tip of one choice.
fn segment_text(control: &Control, word: &str) -> (String, &'static str) {
    let tip = match (control.name, word) {
        ("mask_blend", "none") => return ("Off".into(), "A painted mask turns auto mask off"),
        ("style", "0") => "No grade",
        ("style", "1") => "Darker and flatter",
        ("style", "2") => "Paler",
        ("transfer", "guided") => "Follows edges",
        ("transfer", "oklab") => "Smooth",
        _ => "",
    };
    (sentence(word), tip)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_here_is_in_the_table() {
        for name in WITHOUT_WIDGET.into_iter().chain(GRADE_ORDER) {
            Control::named(name).unwrap();
        }
    }
}
