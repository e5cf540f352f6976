// Mountains, a lake and bamboo, in ink on paper.
//
// `paint` gives the sRGB colour of a point. The middle is 0, and y runs up from -1 to 1.
// It can read canvas.time (seconds), canvas.size (pixels), canvas.orbit and canvas.zoom,
// and call value_noise(p) and fractal_noise(p).

const PAPER = vec3f(0.95, 0.92, 0.85);
const INK = vec3f(0.06, 0.07, 0.09);
const WASH = vec3f(0.17, 0.26, 0.32);
const VERMILION = vec3f(0.82, 0.24, 0.14);
const SUN = vec2f(0.42, 0.5);
const SHORE = -0.42;

fn paint(p: vec2f) -> vec3f {
    let fibres = value_noise(p * vec2f(260.0, 90.0)) + value_noise(p * vec2f(70.0, 240.0)) - 1.0;
    let half_width = canvas.size.x / canvas.size.y;

    // The lake mirrors the land, broken by ripples.
    let depth = max(SHORE - p.y, 0.0);
    let ripple = value_noise(vec2f(p.x * 3.5 + canvas.time * 0.2, 22.0 / (depth + 0.35) + canvas.time * 0.7)) - 0.5;
    let mirrored = vec2f(p.x + ripple * depth * 0.3, SHORE + abs(p.y - SHORE) + depth * 0.9);
    var color = landscape(mirrored, fibres);
    color = mix(color, PAPER, step(p.y, SHORE) * saturate(0.45 + depth * 0.4 + ripple * 0.5));
    color = mix(color, WASH, 0.3 * smoothstep(0.36, 0.48, ripple) * smoothstep(0.0, 0.25, depth));

    // Ink bleeds along the paper's fibres.
    let q = p + 0.0016 * fibres;
    color = mix(color, INK, boat(q - vec2f(0.3 + 0.4 * sin(canvas.time * 0.07), -0.66)));
    color = mix(color, INK, birds(q));
    let grove = q + vec2f(half_width, 0.0);
    color = mix(color, WASH, 0.42 * bamboo(grove * 1.25 - vec2f(0.52, 0.1), 2.0));
    color = mix(color, INK, 0.93 * bamboo(grove - vec2f(0.16, 0.0), 1.0));
    color = mix(color, VERMILION, seal(q - vec2f(half_width - 0.2, -0.8)) * (0.85 + 0.2 * fibres));
    return color * (1.0 + 0.022 * fibres - 0.018 * dot(p, p) / half_width);
}

// Ink inside a shape, from the distance to its edge.
fn fill(distance: f32) -> f32 {
    return saturate(0.5 - distance * canvas.size.y * canvas.zoom * 0.4);
}

fn landscape(p: vec2f, fibres: f32) -> vec3f {
    let cloud = fractal_noise(p * vec2f(1.1, 5.0) - vec2f(canvas.time * 0.07, 0.0));
    var color = mix(PAPER, VERMILION, 0.13 * exp(-2.2 * distance(p, SUN)));
    let sun = fill(distance(p, SUN) - 0.2 + 0.003 * fibres);
    color = mix(color, VERMILION, sun * (0.95 - 0.75 * smoothstep(0.45, 0.8, cloud)));

    // Four ranges, from far to near. Each is darkest at its ridge, and sinks into mist.
    for (var range = 0.0; range < 4.0; range += 1.0) {
        let near = range / 3.0;
        let x = p.x + (canvas.time * 0.012 + canvas.orbit.x * 0.5) * (0.4 + near);
        let peaks = 0.5 + 0.5 * sin(x * (3.1 - 0.3 * range) + range * 2.3 + 2.6 + 0.9 * sin(x * 5.3 + range));
        let crags = fractal_noise(vec2f(x * 5.0, range * 9.0)) - 0.5;
        let ridge = SHORE + mix(0.52, -0.06, near) + peaks * mix(0.46, 0.36, near) + crags * 0.2;
        let below = ridge - p.y;
        if below < -0.08 { continue; }

        let folds = fractal_noise(vec2f(x * 13.0 + 5.0 * crags + below * 7.0 * cos(x * 3.0), p.y * 4.5 + range));
        let mist = exp(-max(below, 0.0) * mix(3.0, 6.5, cloud)) * smoothstep(-0.05, 0.1, p.y - SHORE + near * 0.07);
        let strokes = smoothstep(0.5, 0.62, folds + 0.06 * fibres);
        let tone = mix(0.24, 0.8, near) * mist * (0.6 + 0.5 * folds + 0.35 * strokes);
        let outline = fill(abs(below - 0.004) - 0.012 * (folds - 0.3)) * mix(0.15, 0.8, near);
        color = mix(color, mix(PAPER, mix(WASH, INK, near * near), saturate(tone)), fill(-below));
        color = mix(color, INK, max(outline, pines(x, -below, range) * near * 0.85) * step(SHORE + 0.01, ridge));
    }
    return color;
}

// Small trees along a ridge.
fn pines(x: f32, above: f32, seed: f32) -> f32 {
    let cell = floor(x * 26.0);
    let height = 0.11 * (value_noise(vec2f(cell * 0.23, seed)) * value_noise(vec2f(cell, seed + 5.0)) * 1.3 - 0.3);
    let boughs = (height - above) * (0.1 + 0.2 * fract(-above * 75.0));
    return fill(abs(x - (cell + 0.5) / 26.0) - min(boughs, 0.018)) * step(-0.008, above) * step(0.015, height);
}

// A stroke from the origin: the brush lands, swells and lifts to a point.
fn stroke(p: vec2f, angle: f32, reach: f32, width: f32, curl: f32) -> f32 {
    let along = dot(p, vec2f(cos(angle), sin(angle))) / reach;
    let across = dot(p, vec2f(-sin(angle), cos(angle))) - curl * reach * along * along;
    let t = saturate(along);
    return fill(max(abs(across) - width * 2.6 * sqrt(t) * (1.0 - t), (abs(along - 0.5) - 0.5) * reach));
}

fn bamboo(point: vec2f, seed: f32) -> f32 {
    if point.x > 1.0 { return 0.0; }
    let wind = sin(canvas.time * 0.9 + seed) + 0.4 * sin(canvas.time * 2.1 + seed * 2.0);
    let rise = point.y + 1.3;
    let p = vec2f(point.x - rise * rise * (0.028 + 0.004 * wind), point.y);

    // The stalk: dry strokes that flare at each joint.
    let joint = abs(fract(p.y * 2.1 + seed * 0.3) - 0.5) / 2.1;
    let width = 0.026 - 0.004 * rise + 0.009 * exp(-joint * 45.0);
    let dry = smoothstep(0.35, 0.9, value_noise(vec2f(p.x * 190.0, p.y * 4.0))) * smoothstep(0.0, 0.2, joint);
    var ink = fill(max(abs(p.x) - width, 0.005 - joint)) * (1.0 - 0.7 * dry);

    // Twigs from the joints, each with a fan of leaves.
    for (var twig = 0.0; twig < 3.0; twig += 1.0) {
        let root = p - vec2f(0.0, (twig + 0.5 - seed * 0.3) / 2.1);
        let angle = 0.75 - 0.17 * twig + 0.04 * wind;
        let reach = 0.16 + 0.09 * twig;
        ink = max(ink, stroke(root, angle, reach * 1.1, 0.005, 0.0));
        for (var leaf = 0.0; leaf < 6.0; leaf += 1.0) {
            let chance = value_noise(vec2f(leaf + 7.0 * twig, seed));
            let stem = root - reach * (0.55 + 0.09 * leaf) * vec2f(cos(angle), sin(angle));
            let droop = -1.9 + 0.4 * leaf + 0.3 * chance + 0.06 * sin(canvas.time * 2.3 + leaf + twig) + 0.05 * wind;
            ink = max(ink, stroke(stem, droop, 0.2 + 0.15 * chance, 0.02, -0.12) * (1.0 - 0.25 * chance));
        }
    }
    return ink;
}

fn boat(point: vec2f) -> f32 {
    let p = vec2f(point.x, point.y + 0.004 * sin(canvas.time * 1.3) + 0.02 * point.x * sin(canvas.time));
    let hull = stroke(p - vec2f(-0.2, 0.03), -0.3, 0.4, 0.017, 0.33);
    let cloak = stroke(p - vec2f(-0.06, -0.008), 1.45, 0.105, 0.026, 0.0);
    let hat = fill(max(p.y - 0.108 + 0.55 * abs(p.x + 0.048), 0.084 - p.y));
    let rod = stroke(p - vec2f(-0.05, 0.04), 0.62, 0.34, 0.0022, -0.25);
    let shadow = 0.3 * stroke(p - vec2f(-0.19, -0.035), 0.0, 0.4, 0.012, 0.0) * (0.6 + 0.4 * sin(p.y * 420.0));
    return max(max(max(hull, cloak), max(hat, rod)), shadow);
}

fn birds(p: vec2f) -> f32 {
    var ink = 0.0;
    for (var bird = 0.0; bird < 5.0; bird += 1.0) {
        let x = 2.6 - 5.2 * fract(canvas.time * 0.017 + 0.3 - bird * 0.023);
        let q = p - vec2f(x, 0.6 + 0.045 * bird + 0.05 * sin(bird * 2.4) + 0.02 * sin(canvas.time * 0.6 + bird));
        let flap = 0.55 + 0.5 * sin(canvas.time * 5.0 + bird * 1.7);
        ink = max(ink, stroke(vec2f(abs(q.x), q.y), flap, 0.06 - 0.005 * bird, 0.0045, -0.4));
    }
    return ink * 0.9;
}

// A red stamp with a V cut into it.
fn seal(p: vec2f) -> f32 {
    let edge = length(max(abs(p) - 0.055, vec2f(0.0))) - 0.012;
    let letter = max(abs(abs(p.x) - 0.42 * (p.y + 0.036)) - 0.008, abs(p.y) - 0.04);
    return fill(max(edge, -letter));
}
