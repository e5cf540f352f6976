// A plain floor on a clear day. Colours are linear light, and 1 is white.
//
// The scene calls `ground`, `sky` and `shade`. They can read stage.time (seconds), stage.eye and
// stage.sun (a direction), and call value_noise(p) and fractal_noise(p).

const SUNLIGHT = vec3f(2.7, 2.5, 2.2);
const ZENITH = vec3f(0.17, 0.3, 0.58);
const HORIZON = vec3f(0.68, 0.72, 0.77);
const EARTH = vec3f(0.25, 0.24, 0.22);
const CLOUD = vec3f(1.1, 1.07, 1.02);

// The floor at a point. `footprint` is how much of it a pixel covers.
fn ground(point: vec2f, footprint: vec2f) -> Finish {
    let lines = saturate((0.006 - abs(fract(point) - 0.5)) / footprint + 0.5) * saturate(0.012 / footprint);
    return Finish(vec3f(0.25, 0.245, 0.235) * (1.0 - 0.35 * max(lines.x, lines.y)), 0.0, 0.8);
}
