//! The zoom and pan that all panels share.

use eframe::egui::{Pos2, Rect, Vec2, pos2};

const MOST_ZOOM: f32 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zoom {
    /// The whole picture shows.
    Fit,
    /// The picture covers the panel.
    Fill,
    /// Points to a pixel of the picture.
    By(f32),
}

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub zoom: Zoom,
    /// What lies at the middle of a panel, in fractions of the picture.
    centre: Pos2,
}

impl Camera {
    pub fn new(zoom: Zoom) -> Self {
        Self::toward(zoom, pos2(0.5, 0.5))
    }

    /// One that shows this place, in fractions of the picture, when it cannot show all.
    pub fn toward(zoom: Zoom, centre: Pos2) -> Self {
        Self { zoom, centre }
    }

    /// Where a picture of `size` lies for a panel. It leaves no gap that it could cover.
    pub fn place(&self, panel: Rect, size: Vec2) -> Rect {
        let scale = match self.zoom {
            Zoom::Fit => (panel.size() / size).min_elem(),
            Zoom::Fill => (panel.size() / size).max_elem(),
            Zoom::By(scale) => scale,
        };
        let margin = (panel.size() / (2.0 * scale * size)).min(Vec2::splat(0.5)).max(Vec2::ZERO);
        let centre = self.centre.to_vec2().clamp(margin, Vec2::splat(1.0) - margin);
        // Rounded from the panel's corner, so that all panels round alike.
        Rect::from_min_size(panel.min + (panel.size() / 2.0 - centre * scale * size).round(), scale * size)
    }

    pub fn pan(&mut self, panel: Rect, size: Vec2, by: Vec2) {
        self.look_at(panel, self.place(panel, size).translate(by));
    }

    /// Keeps what lies under `pivot` where it is.
    pub fn magnify(&mut self, panel: Rect, size: Vec2, factor: f32, pivot: Pos2) {
        let (old, least) = (self.place(panel, size), (panel.size() / size).min_elem().min(1.0) / 2.0);
        let scale = (factor * old.width() / size.x).clamp(least, MOST_ZOOM);
        self.zoom = Zoom::By(scale);
        self.look_at(
            panel,
            Rect::from_min_size(pivot + (old.min - pivot) * (scale * size.x / old.width()), scale * size),
        );
    }

    fn look_at(&mut self, panel: Rect, picture: Rect) {
        self.centre = ((panel.center() - picture.min) / picture.size()).to_pos2();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use eframe::egui::vec2;

    #[test]
    fn zoom_keeps_its_pivot_and_pan_stops_at_the_edge() {
        let (panel, size) = (Rect::from_min_size(pos2(100.0, 0.0), vec2(200.0, 100.0)), vec2(400.0, 200.0));
        let mut camera = Camera::new(Zoom::Fit);
        assert_eq!(camera.place(panel, size), panel);
        camera.magnify(panel, size, 4.0, pos2(150.0, 50.0));
        assert_eq!(camera.place(panel, size), Rect::from_min_size(pos2(-50.0, -150.0), vec2(800.0, 400.0)));
        camera.pan(panel, size, vec2(1000.0, 1000.0));
        assert_eq!(camera.place(panel, size).min, panel.min);
    }
}
