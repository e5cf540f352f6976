//! The library as its users see it.

mod checks;
mod cuda;
mod hosts;
mod pixels;
mod planar;
mod renderer;
mod scene;
mod streams;
mod upscale;
mod video;
