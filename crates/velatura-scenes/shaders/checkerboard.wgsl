// A polished checkerboard in the late afternoon. Colours are linear light, and 1 is white.
//
// The scene calls `ground`, `sky` and `shade`. They can read stage.time (seconds), stage.eye and
// stage.sun (a direction), and call value_noise(p) and fractal_noise(p).

const TILE = 0.5;
const SUNLIGHT = vec3f(3.9, 3.2, 2.3);
const ZENITH = vec3f(0.04, 0.17, 0.4);
const HORIZON = vec3f(0.84, 0.66, 0.5);
const EARTH = vec3f(0.24, 0.2, 0.17);
const CLOUD = vec3f(1.05, 0.8, 0.66);

// The floor at a point. `footprint` is how much of it a pixel covers.
fn ground(point: vec2f, footprint: vec2f) -> Finish {
    // The mean of a square wave over the pixel, along each axis.
    let p = point / TILE;
    let width = 1.6 * footprint / TILE;
    let wave = 2.0 * (abs(fract(0.5 * p - 0.25 * width) - 0.5) - abs(fract(0.5 * p + 0.25 * width) - 0.5)) / width;
    let dark = saturate(0.5 + 0.5 * wave.x * wave.y);

    // Marble, with other veins in each tile.
    let grain = fractal_noise(p * 1.3 + 7.0 * floor(p).yx);
    let vein = exp(-45.0 * abs(grain - 0.5)) * saturate(1.0 - 9.0 * max(width.x, width.y));
    let pale = vec3f(0.74, 0.7, 0.63) * (1.0 - 0.2 * vein);
    return Finish(mix(pale, vec3f(0.035, 0.05, 0.062) + 0.04 * vein, dark), 0.15, 0.14);
}
