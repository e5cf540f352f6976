//! Chooses a route by trying it on the adapter, since no feature flag says that a driver computes rightly or quickly.
//!
//! A route is tried once for each adapter, driver and version of the shaders, on a device of its own. A route that
//! loses its device so harms neither the next one nor the caller's.

mod memo;
pub mod noise;
mod trial;

use crate::adapter::Adapter;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::route::Route;
use memo::Memo;
use std::cell::LazyCell;
use trial::{Trial, Verdict};

/// A route gives way only if it takes this many times as long as the next, so that chance seldom decides.
const CLEARLY_SLOWER: f64 = 1.15;

/// The route to use, and why not those before it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// The first that is right, and no slower than the next.
    pub route: Route,
    /// A sentence for each that gave way.
    pub passed_over: Vec<String>,
}

impl Adapter {
    /// The best of `routes`, which this adapter must offer, by its self-test. Fails with the reasons if none passes.
    pub fn choose(&self, routes: &[Route]) -> Result<Choice> {
        self.choose_on(|| self.open(), routes)
    }

    /// As `choose`, with each route tried on the device that `open` gives.
    pub fn choose_on(&self, open: impl Fn() -> Result<Gpu>, routes: &[Route]) -> Result<Choice> {
        let memo = Memo::of(self);
        let trial = LazyCell::new(Trial::new);
        choose(routes, |route| {
            if let Some(verdict) = memo.recall(route) {
                return Ok(verdict);
            }
            // A failure of the device may pass, as a lack of memory does, so it is not remembered.
            let gpu = open().map_err(|error| error.to_string())?;
            let verdict = trial.run(self, &gpu, route).map_err(|error| error.to_string())?;
            memo.keep(route, &verdict);
            Ok(verdict)
        })
    }
}

/// Tries no more routes than it must: the first that passes, and the next that does.
fn choose(routes: &[Route], mut try_route: impl FnMut(Route) -> Result<Verdict, String>) -> Result<Choice> {
    let mut passed_over = Vec::new();
    let mut best: Option<(Route, Vec<Option<f64>>)> = None;
    for &route in routes {
        let seconds = match try_route(route) {
            Ok(Verdict::Right { seconds }) => seconds,
            Ok(Verdict::Wrong { how }) => {
                passed_over.push(format!("the route {route} failed its self-test: {how}"));
                continue;
            }
            Err(error) => {
                passed_over.push(format!("the route {route} could not be run: {error}"));
                continue;
            }
        };
        if let Some((earlier, earlier_seconds)) = &best {
            // On the largest field where both have a steady time.
            let mut ratios =
                earlier_seconds.iter().zip(&seconds).filter_map(|(&earlier, &this)| Some(earlier? / this?));
            let ratio = ratios.next_back().unwrap_or(1.0);
            if ratio < CLEARLY_SLOWER {
                break;
            }
            passed_over.push(format!("the route {earlier} takes {ratio:.1} times as long as {route}"));
        }
        let is_final = seconds.iter().all(Option::is_none);
        best = Some((route, seconds));
        if is_final {
            break;
        }
    }
    match best {
        Some((route, _)) => Ok(Choice { route, passed_over }),
        None => Err(Error::Unavailable(passed_over.join("; "))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Route::{Floats, Halves, MatrixUnits, Subgroups};

    fn right(seconds: &[f64]) -> Result<Verdict, String> {
        Ok(Verdict::Right { seconds: seconds.iter().copied().map(Some).collect() })
    }

    fn wrong() -> Result<Verdict, String> {
        Ok(Verdict::Wrong { how: "block-0 is off".into() })
    }

    /// Among the fast routes, which must be tried exactly as often as there are outcomes.
    fn choose_by(outcomes: Vec<Result<Verdict, String>>) -> Result<Choice> {
        let mut outcomes = outcomes.into_iter();
        let choice = choose(&[MatrixUnits, Subgroups, Halves, Floats], |_| outcomes.next().unwrap());
        assert_eq!(outcomes.len(), 0);
        choice
    }

    #[test]
    fn the_first_route_stays_unless_the_next_is_clearly_faster_on_the_largest_common_field() {
        for (first, second) in [(&[1.1][..], &[1.0][..]), (&[2.0, 3.0], &[1.0, 9.0]), (&[1.0, 9.0], &[2.0])] {
            let choice = choose_by(vec![right(first), right(second)]).unwrap();
            assert_eq!(choice, Choice { route: MatrixUnits, passed_over: Vec::new() });
        }
        assert_eq!(choose_by(vec![right(&[])]).unwrap().route, MatrixUnits, "what is not timed has no rival");
    }

    #[test]
    fn times_that_were_not_steady_pass_no_route_over() {
        let timed = |seconds: [Option<f64>; 2]| Ok(Verdict::Right { seconds: seconds.into() });
        let route = |outcomes| choose_by(outcomes).unwrap().route;
        assert_eq!(route(vec![timed([None, None])]), MatrixUnits);
        assert_eq!(route(vec![timed([Some(9.0), None]), timed([None, Some(1.0)])]), MatrixUnits);
        assert_eq!(route(vec![timed([None, Some(9.0)]), right(&[1.0, 2.0]), right(&[1.0, 2.0])]), Subgroups);
    }

    #[test]
    fn a_route_that_fails_or_is_wrong_or_is_slow_gives_way_with_its_reason() {
        let choice = choose_by(vec![Err("it was lost".into()), wrong(), right(&[3.0]), right(&[2.0])]).unwrap();
        assert_eq!(choice.route, Floats);
        let reasons = [
            "the route matrix-units could not be run: it was lost",
            "the route subgroups failed its self-test: block-0 is off",
            "the route halves takes 1.5 times as long as floats",
        ];
        assert_eq!(choice.passed_over, reasons);
        assert_eq!(choose_by(vec![right(&[3.0]), wrong(), right(&[1.0]), right(&[1.0])]).unwrap().route, Halves);
    }

    #[test]
    fn with_no_route_left_the_error_has_every_reason() {
        let error = choose(&[Route::Exact], |_| wrong()).unwrap_err();
        assert_eq!(error.to_string(), "the route exact failed its self-test: block-0 is off");
    }
}
