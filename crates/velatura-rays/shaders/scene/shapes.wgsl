// What world.wgsl builds with. `Shot` mirrors src/scene.rs.

struct Shot {
    view_to_world: mat4x4f,
    previous_world_to_view: mat4x4f,
    size: vec2u,
    jitter: vec2f,
    // The tangents of half the view, across and down.
    spread: vec2f,
    time: f32,
    previous_time: f32,
    near: f32,
    seed: u32,
    samples: u32,
    flags: u32,
}

@group(0) @binding(0) var<uniform> shot: Shot;

// A ray, and the nearest thing that it has met so far.
struct Ray {
    origin: vec3f,
    direction: vec3f,
    distance: f32,
    thing: i32,
    normal: vec3f,
}

const NOTHING = -1;
const FAR = 1e6;

fn offer(ray: ptr<function, Ray>, thing: i32, distance: f32, normal: vec3f) {
    if distance > 0.0 && distance < (*ray).distance {
        *ray = Ray((*ray).origin, (*ray).direction, distance, thing, normal);
    }
}

fn ball(ray: ptr<function, Ray>, thing: i32, centre: vec3f, radius: f32) {
    let origin = (*ray).origin - centre - travel(thing, shot.time);
    let distance = enter_sphere(origin, (*ray).direction, radius);
    offer(ray, thing, distance, origin + distance * (*ray).direction);
}

fn box(ray: ptr<function, Ray>, thing: i32, centre: vec3f, half_size: vec3f) {
    let side = select(vec3f(-1.0), vec3f(1.0), (*ray).direction >= vec3f(0.0));
    let pace = 1.0 / max(abs((*ray).direction), vec3f(1e-12));
    let middle = (centre + travel(thing, shot.time) - (*ray).origin) * side;
    let enter = (middle - half_size) * pace;
    let leave = (middle + half_size) * pace;
    let distance = max(enter.x, max(enter.y, enter.z));
    if distance <= min(leave.x, min(leave.y, leave.z)) {
        offer(ray, thing, distance, -side * step(vec3f(distance), enter));
    }
}

fn rod(ray: ptr<function, Ray>, thing: i32, start: vec3f, end: vec3f, radius: f32) {
    let axis = normalize(end - start);
    let origin = (*ray).origin - start - travel(thing, shot.time);
    let direction = (*ray).direction;
    let distance = enter_sphere(origin - axis * dot(origin, axis), direction - axis * dot(direction, axis), radius);
    let point = origin + distance * direction;
    let along = dot(point, axis);
    if along >= 0.0 && along <= length(end - start) {
        offer(ray, thing, distance, point - axis * along);
    }
}
