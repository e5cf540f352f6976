// A courtyard, path traced at one sample a pixel. Lengths are in metres, and y is up.

const LAMPS = 2;

// Lamp(centre, radius, radiance): a glowing ball.
fn lamp(index: i32) -> Lamp {
    if index == 0 {
        return Lamp(vec3f(-3.5, 5.5, 3.0), 0.9, vec3f(60.0, 50.0, 38.0));
    }
    return Lamp(vec3f(4.0, 3.6, 2.5), 0.6, vec3f(16.0, 24.0, 36.0));
}

fn sky(direction: vec3f) -> vec3f {
    return mix(vec3f(0.55, 0.52, 0.5), vec3f(0.1, 0.2, 0.45), sqrt(saturate(direction.y)));
}

// Where a thing is at a time, relative to where `trace` puts it.
fn travel(thing: i32, time: f32) -> vec3f {
    return select(vec3f(0.0), vec3f(1.1 * sin(0.9 * time), 0.0, 0.3 * cos(0.9 * time)), thing == 6);
}

// Offers every thing to the ray, each with its number: a box by its centre and half its size, a ball by its centre and
// radius, and a rod by its ends and radius.
fn trace(ray: ptr<function, Ray>) {
    box(ray, 0, vec3f(0.0, -0.1, 0.5), vec3f(6.0, 0.1, 4.5));
    box(ray, 1, vec3f(0.0, 1.0, -2.7), vec3f(4.0, 1.0, 0.15));
    box(ray, 2, vec3f(-3.0, 0.8, -1.0), vec3f(0.15, 0.8, 1.6));
    box(ray, 3, vec3f(0.0, 0.45, -1.6), vec3f(0.5, 0.45, 0.4));
    ball(ray, 4, vec3f(-1.5, 0.7, -0.6), 0.7);
    ball(ray, 5, vec3f(1.5, 0.55, -0.9), 0.55);
    ball(ray, 6, vec3f(0.0, 0.35, 0.6), 0.35);
    for (var post = 0; post < 4; post++) {
        let foot = vec3f(1.6 + 0.3 * f32(post), 0.0, 1.1 - 0.35 * f32(post));
        rod(ray, 7, foot, foot + vec3f(0.0, 1.1, 0.0), 0.02);
    }
    rod(ray, 7, vec3f(1.6, 1.1, 1.1), vec3f(2.5, 1.1, 0.05), 0.02);
    rod(ray, 7, vec3f(-3.0, 1.6, 0.5), vec3f(2.5, 2.0, -2.6), 0.012);
}

// Material(colour, roughness, metal) of a thing, at a point that moves with it.
fn material(thing: i32, point: vec3f) -> Material {
    switch thing {
        case 0: {
            let tile = vec2i(floor(point.xz * 1.6));
            let is_dark = ((tile.x + tile.y) & 1) == 0;
            return Material(select(vec3f(0.7, 0.66, 0.6), vec3f(0.25, 0.27, 0.3), is_dark), 0.35, 0.0);
        }
        case 1: {
            let course = floor(point.y * 4.0);
            let joint = fract(vec2f(point.x * 1.8 + 0.5 * course, point.y * 4.0)) < vec2f(0.08, 0.18);
            return Material(select(vec3f(0.55, 0.22, 0.14), vec3f(0.6, 0.58, 0.52), any(joint)), 0.9, 0.0);
        }
        case 2: { return Material(vec3f(0.15, 0.5, 0.25), 0.8, 0.0); }
        case 3: { return Material(vec3f(0.75), 0.7, 0.0); }
        case 4: { return Material(vec3f(0.95, 0.72, 0.35), 0.3, 1.0); }
        case 5: { return Material(vec3f(0.12, 0.25, 0.7), 0.25, 0.0); }
        case 6: { return Material(select(vec3f(0.8, 0.12, 0.1), vec3f(0.8), fract(point.x * 4.0) < 0.4), 0.6, 0.0); }
        default: { return Material(vec3f(0.1, 0.1, 0.12), 0.5, 0.0); }
    }
}
