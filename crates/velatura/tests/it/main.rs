//! The library as its users see it.

mod checks;
mod cuda;
mod pixels;
mod renderer;
mod scene;
mod streams;
mod upscale;
mod video;
