//! The key that switches the layer, read from the X server. It is not taken from the program, which sees it too.

use anyhow::bail;
use velatura_remote::Order;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, Keysym};
use x11rb::rust_connection::RustConnection;

const F1: Keysym = 0xffbe;
const NAMED: [(&str, Keysym); 5] =
    [("Home", 0xff50), ("End", 0xff57), ("Insert", 0xff63), ("Pause", 0xff13), ("ScrollLock", 0xff14)];
/// On the left, and on the right.
const SHIFTS: [Keysym; 2] = [0xffe1, 0xffe2];
const CONTROLS: [Keysym; 2] = [0xffe3, 0xffe4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(Keysym);

impl Key {
    /// F10.
    pub const USUAL: Self = Self(F1 + 9);

    /// None for `none`.
    pub fn named(name: &str) -> anyhow::Result<Option<Self>> {
        let functions = (0..12).map(|index| (format!("F{}", index + 1), F1 + index));
        let mut all = functions.chain(NAMED.map(|(name, symbol)| (name.to_owned(), symbol)));
        match all.find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((_, symbol)) => Ok(Some(Self(symbol))),
            None if name.eq_ignore_ascii_case("none") => Ok(None),
            None => bail!("hotkey must be F1 to F12, {}, or none", NAMED.map(|(name, _)| name).join(", ")),
        }
    }
}

pub struct Keyboard {
    connection: RustConnection,
    /// Each key's code, and what it stands for.
    keys: Vec<(u8, Keysym)>,
    was_down: bool,
}

impl Keyboard {
    /// That of the display in `DISPLAY`.
    pub fn connect() -> anyhow::Result<Self> {
        let (connection, _) = RustConnection::connect(None)?;
        let codes = connection.setup().min_keycode..=connection.setup().max_keycode;
        let mapping = connection.get_keyboard_mapping(*codes.start(), codes.len() as u8)?.reply()?;
        let plain_symbols = mapping.keysyms.into_iter().step_by(mapping.keysyms_per_keycode.max(1).into());
        Ok(Self { connection, keys: codes.zip(plain_symbols).collect(), was_down: false })
    }

    /// What the user asks for, if the key has gone down since the last look.
    pub fn look(&mut self, key: Key) -> anyhow::Result<Option<Order>> {
        let down = self.connection.query_keymap()?.reply()?.keys;
        let is_any_down = |symbols: &[Keysym]| {
            let is_down = |code: u8| down[usize::from(code / 8)] >> (code % 8) & 1 == 1;
            self.keys.iter().any(|(code, symbol)| symbols.contains(symbol) && is_down(*code))
        };
        let order = if is_any_down(&CONTROLS) {
            Order::Screenshot
        } else if is_any_down(&SHIFTS) {
            Order::Split
        } else {
            Order::Toggle
        };
        let is_down = is_any_down(&[key.0]);
        let was_down = std::mem::replace(&mut self.was_down, is_down);
        Ok((is_down && !was_down).then_some(order))
    }
}
