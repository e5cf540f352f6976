//! Where things go in a window of any size.

use eframe::egui::{Rect, Vec2, vec2};

/// The deck's five columns need this much.
const WIDE: f32 = 1280.0;
/// One column beside a picture needs this much.
const MEDIUM: f32 = 640.0;
/// What the stage needs for its row of menus.
pub const LEAST_STAGE: f32 = 380.0;
const GAP: f32 = 8.0;
/// A picture whose longer side is shorter than this is a thumbnail.
const THUMBNAIL: f32 = 240.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// All columns of controls, under the pictures.
    Wide,
    /// One column at a time, beside the pictures.
    Medium,
    /// One column at a time, under the pictures.
    Portrait,
}

impl Shape {
    pub fn of(window: Vec2) -> Self {
        if window.x >= WIDE {
            Self::Wide
        } else if window.x >= MEDIUM && window.x >= window.y {
            Self::Medium
        } else {
            Self::Portrait
        }
    }
}

/// Three panels in a row or in a stack, whichever shows more of a picture. None if they would only be thumbnails.
pub fn panels(area: Rect, picture: Vec2) -> Option<[Rect; 3]> {
    let third = ((area.size() - Vec2::splat(2.0 * GAP)) / 3.0).floor().max(Vec2::splat(1.0));
    let longer_side = |panel: Vec2| (panel / picture).min_elem() * picture.max_elem();
    let (across, down) = (vec2(third.x, area.height()), vec2(area.width(), third.y));
    let (size, step) = match longer_side(down) > longer_side(across) {
        true => (down, vec2(0.0, third.y + GAP)),
        false => (across, vec2(third.x + GAP, 0.0)),
    };
    let one_is_better = longer_side(size) < THUMBNAIL && longer_side(area.size()) > 1.5 * longer_side(size);
    (!one_is_better).then(|| [0.0, 1.0, 2.0].map(|index| Rect::from_min_size(area.min + index * step, size)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use eframe::egui::Pos2;

    #[test]
    fn phones_and_small_windows_get_one_column() {
        let windows = [[1440.0, 860.0], [800.0, 600.0], [844.0, 390.0], [390.0, 844.0], [820.0, 1180.0]];
        let shapes = [Shape::Wide, Shape::Medium, Shape::Medium, Shape::Portrait, Shape::Portrait];
        assert_eq!(windows.map(|window| Shape::of(window.into())), shapes);
    }

    #[test]
    fn panels_follow_the_room_and_are_never_thumbnails() {
        let last = |area: [f32; 2], picture: [f32; 2]| {
            panels(Rect::from_min_size(Pos2::ZERO, area.into()), picture.into()).map(|[.., last]| last.min.into())
        };
        assert_eq!(last([1216.0, 400.0], [4.0, 3.0]), Some([816.0, 0.0]));
        assert_eq!(last([360.0, 616.0], [4.0, 3.0]), Some([0.0, 416.0]));
        assert_eq!(last([360.0, 380.0], [4.0, 3.0]), None);
        assert_eq!(last([1216.0, 200.0], [1.0, 2.0]), Some([816.0, 0.0]), "one panel would be no larger");
    }
}
