//! The frame's formulas, held against their definitions in f64, around an engine that the tests steer.

mod composition;
mod controls;
mod history;
mod lanes;
mod rig;
mod scale;
mod video;
