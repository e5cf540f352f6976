//! What the user is told, and for how long.

use crate::options::Role;
use std::time::Duration;
use web_time::Instant;

/// How long plain news stays.
const LIFE: Duration = Duration::from_secs(10);
const MOST_EARLIER: usize = 8;

/// Something to tell the user.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
    /// A line for a shell, which is shown as it is.
    pub command: Option<String>,
    /// Offers to take the typed path of a file for this.
    pub offers_typing: Option<Role>,
}

impl Notice {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl From<anyhow::Error> for Notice {
    fn from(error: anyhow::Error) -> Self {
        let text = format!("{error:#}").replace("pass --overwrite", "tick Replace");
        Self { is_error: true, ..Self::new(text.replace("allow overwriting", "tick Replace")) }
    }
}

/// The notices of the last thing that happened, and the errors before it that have not been closed.
#[derive(Default)]
pub struct Board {
    pub latest: Vec<Notice>,
    /// The newest is first. They are shown only on request, so they never stand in the way of the latest.
    pub earlier: Vec<Notice>,
    /// When the latest go. Errors and commands stay until they are closed.
    expires: Option<Instant>,
}

impl Board {
    /// Puts notices in the place of the latest, unless there are none.
    pub fn post(&mut self, mut notices: Vec<Notice>, now: Instant) {
        if notices.is_empty() {
            return;
        }
        notices.dedup();
        self.latest.retain(|old| old.is_error);
        self.earlier.splice(..0, self.latest.drain(..));
        self.earlier.retain(|old| !notices.contains(old));
        self.earlier.truncate(MOST_EARLIER);
        let stays = notices.iter().any(|notice| notice.is_error || notice.command.is_some());
        self.expires = (!stays).then(|| now + LIFE);
        self.latest = notices;
    }

    /// Drops what has had its time, and says how long the rest has.
    pub fn expire(&mut self, now: Instant) -> Option<Duration> {
        if self.expires.take_if(|expires| *expires <= now).is_some() {
            self.latest.clear();
        }
        self.expires.map(|expires| expires - now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &'static str) -> Notice {
        anyhow::anyhow!(text).into()
    }

    #[test]
    fn news_takes_the_place_of_old_errors_and_they_are_kept_once() {
        let (mut board, now) = (Board::default(), Instant::now());
        for notice in [error("a"), Notice::new("saved"), error("b"), error("a"), error("c")] {
            board.post(vec![notice.clone()], now);
            board.post(Vec::new(), now);
            assert_eq!(board.latest, [notice]);
        }
        assert_eq!(board.earlier, [error("a"), error("b")]);
    }

    #[test]
    fn only_errors_and_commands_stay() {
        let command = Notice { command: Some("velatura render".into()), ..Notice::new("copied") };
        for (notice, left) in [(Notice::new("saved"), 0), (error("a"), 2), (command, 2)] {
            let (mut board, now) = (Board::default(), Instant::now());
            board.post(vec![notice, Notice::new("a note on it")], now);
            board.expire(now + LIFE / 2);
            assert_eq!(board.latest.len(), 2);
            assert_eq!((board.expire(now + LIFE), board.latest.len()), (None, left));
        }
    }
}
