//! The order of rendering, with a renderer whose result is the frame at which its history began.
//!
//! `.ci/players` runs the tests that need VapourSynth and mpv.

use velatura_vapoursynth::order::{Order, Plan};

struct Run {
    order: Order<i32>,
    began: i32,
    rendered: Vec<i32>,
}

impl Run {
    fn new(order: Order<i32>) -> Self {
        Self { order, began: 0, rendered: Vec::new() }
    }

    /// Opens all these requests, and then answers them in this order.
    fn ask(&mut self, numbers: &[i32]) -> Vec<i32> {
        numbers.iter().for_each(|&number| self.order.begin(number));
        numbers.iter().map(|&number| self.answer(number)).collect()
    }

    fn answer(&mut self, number: i32) -> i32 {
        let result = match self.order.plan(number) {
            Plan::Kept(result) => result,
            Plan::From(first) => {
                if self.rendered.last() != Some(&(first - 1)) {
                    self.began = first;
                }
                for frame in first..=number {
                    self.rendered.push(frame);
                    self.order.rendered(frame, &self.began);
                }
                self.began
            }
        };
        self.order.end(number);
        result
    }
}

#[test]
fn threads_that_overtake_each_other_render_each_frame_once() {
    let mut run = Run::new(Order::new(0, 4));
    // One that comes before the others have even begun, and more requests than there are threads.
    for requests in [&[3][..], &[1, 0, 2], &[15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4]] {
        assert_eq!(run.ask(requests), vec![0; requests.len()]);
    }
    assert_eq!(run.rendered, Vec::from_iter(0..16));
}

#[test]
fn a_jump_warms_up_once_for_all_its_requests() {
    let mut run = Run::new(Order::new(3, 4));
    assert_eq!(run.ask(&[102, 100, 103, 101]), [97; 4]);
    assert_eq!(run.rendered, Vec::from_iter(97..104));
}

#[test]
fn every_result_has_its_warm_up_in_any_order() {
    let mut run = Run::new(Order::new(5, 2));
    let mut state = 1_u32;
    for _ in 0..500 {
        let requests = [(); 3].map(|()| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 26) as i32
        });
        for (number, began) in requests.into_iter().zip(run.ask(&requests)) {
            assert!(began <= (number - 5).max(0), "frame {number} has history only from {began}");
        }
    }
}

#[test]
fn only_the_latest_results_are_kept() {
    let mut run = Run::new(Order::new(3, 2));
    (0..50).for_each(|number| drop(run.ask(&[number])));
    assert_eq!((run.order.plan(44), run.order.plan(43)), (Plan::Kept(0), Plan::From(40)));
    run.order.lose_history();
    assert_eq!(run.order.plan(50), Plan::From(47));
}

#[test]
fn without_history_only_what_is_asked_for_is_rendered() {
    let mut run = Run::new(Order::without_history());
    run.ask(&[2, 1, 7]);
    assert_eq!(run.rendered, [2, 1, 7]);
}
