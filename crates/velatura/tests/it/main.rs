//! The library as its users see it.

mod cuda;
mod pixels;
mod renderer;
mod scene;
mod video;
