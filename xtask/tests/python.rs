//! The Python package's list of controls is the one that the table gives. `VELATURA_BLESS=1` writes it.

use std::path::Path;
use velatura_frame::mirror::assert_current;
use velatura_frame::{Control, Kind, Value};

const HEAD: &str = r#""""The controls of a frame. Generated from velatura-frame's table by xtask/tests/python.rs; do not edit."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, TypedDict


class Control(NamedTuple):
    """What a front needs to know of a control."""

    default: bool | int | float | str | tuple[float, ...]
    range: tuple[float, float] | None
    """What a slider spans, for numbers. Only whole numbers are held to it."""
    help: str


class Controls(TypedDict, total=False):
    """The keyword arguments that are controls."""

"#;

fn annotation(kind: Kind) -> String {
    match kind {
        Kind::Switch => "bool".into(),
        Kind::Whole { .. } => "int".into(),
        Kind::Number => "float".into(),
        Kind::Numbers { .. } => "Sequence[float]".into(),
        Kind::Choice(words) => format!("Literal{words:?}"),
        _ => panic!("{kind:?} has no annotation"),
    }
}

fn literal(value: Value) -> String {
    match value {
        Value::Switch(on) => if on { "True" } else { "False" }.into(),
        Value::Whole(number) => number.to_string(),
        Value::Number(number) => format!("{number:?}"),
        Value::Numbers(numbers) => format!("{numbers:?}").replace('[', "(").replace(']', ")"),
        Value::Choice(word) => format!("{word:?}"),
        _ => panic!("{value:?} has no literal"),
    }
}

fn range(control: &Control) -> String {
    match (control.kind, &control.range) {
        (Kind::Whole { max }, _) => format!("(0, {max})"),
        (_, Some(range)) => format!("({:?}, {:?})", range.start(), range.end()),
        (_, None) => "None".into(),
    }
}

#[test]
fn pythons_controls_are_current() {
    let mut text = HEAD.to_owned();
    for control in Control::all() {
        text += &format!("    {}: {}\n    \"\"\"{}\"\"\"\n", control.name, annotation(control.kind), control.help);
    }
    text += "\n\n_CONTROLS = {\n";
    for control in Control::all() {
        text += &format!("    {:?}: Control(\n", control.name);
        for field in [literal(control.default_value()), range(control), format!("{:?}", control.help)] {
            text += &format!("        {field},\n");
        }
        text += "    ),\n";
    }
    text += "}\n\nCONTROLS: Mapping[str, Control] = MappingProxyType(_CONTROLS)\n\"\"\"Every control, by its keyword.\"\"\"\n";
    let package = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/velatura-python/python/velatura");
    assert_current(&package.join("_controls.py"), &text);
}
