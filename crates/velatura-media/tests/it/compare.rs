use velatura_media::compare::{Layout, Stage, compose, mean_change};
use velatura_media::{Depth, Samples};

#[test]
fn layouts_place_and_label_each_stage() {
    let [dark, light] = [100, 104].map(|grey| Samples::U8(vec![[grey, grey, grey, 255]; 80 * 20]));
    let stages = [Stage { label: "source", samples: &dark }, Stage { label: "result", samples: &light }];
    for (layout, width, right) in [(Layout::Side, 160, 104), (Layout::Split, 80, 104), (Layout::Diff, 160, 160)] {
        let Samples::U8(pixels) = compose(layout, &stages, 80, 20, 1.0) else { panic!("the depth changed") };
        assert_eq!((pixels.len(), pixels[19 * width][0]), (width * 20, 100));
        assert!(pixels[20 * width - 1][0].abs_diff(right) <= 1, "{layout:?}");
        for half in pixels[5 * width..6 * width].chunks(width / 2) {
            assert!(half[1..].contains(&[255; 4]) && half.contains(&[0, 0, 0, 255]), "{layout:?} lacks a label");
        }
    }
    assert!((mean_change(&dark, &light, false) - 4.0).abs() < 1e-3);
    assert_eq!(mean_change(&dark, &dark, true).to_string(), "0");
}

#[test]
fn the_mean_change_of_bytes_is_that_of_the_same_pixels_at_any_depth() {
    // More pixels than are summed at a time, with changes both ways and in alpha.
    let pixels = |step: usize| (0..5000).map(|index| [1, 3, 7, 11].map(|c| (index * c * step) as u8)).collect();
    let (before, after) = (Samples::U8(pixels(1)), Samples::U8(pixels(6)));
    let deep = |samples: &Samples| samples.map(Depth::U16, |pixel| pixel);
    let (found, expected) = (mean_change(&before, &after, false), mean_change(&deep(&before), &deep(&after), false));
    assert!(expected > 50.0 && (found - expected).abs() < 1e-4, "{found} for {expected}");
}
