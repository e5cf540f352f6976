// A path tracer. It samples one lamp and one lobe at each bounce, and weighs the two.

const BOUNCES = 3;
const ANTIALIAS = 1u;
const NOISELESS = 2u;

var<private> state: u32;

fn random() -> f32 {
    state = scramble(state);
    return f32(state >> 8u) / 16777216.0;
}

fn dice() -> vec2f {
    return vec2f(random(), random());
}

fn shoot(origin: vec3f, direction: vec3f) -> Ray {
    var ray = Ray(origin, direction, FAR, NOTHING, vec3f(0.0, 1.0, 0.0));
    trace(&ray);
    ray.normal = normalize(ray.normal);
    return ray;
}

fn from_camera(place: vec2f) -> Ray {
    let ndc = (place / vec2f(shot.size) - 0.5) * vec2f(2.0, -2.0);
    return shoot(shot.view_to_world[3].xyz, normalize((shot.view_to_world * vec4f(ndc * shot.spread, -1.0, 0.0)).xyz));
}

fn surface_of(ray: Ray) -> Surface {
    let point = ray.origin + ray.distance * ray.direction;
    return surface_with(material(ray.thing, point - travel(ray.thing, shot.time)), point, ray.normal, ray.direction);
}

fn is_lit(it: Lamp, point: vec3f, direction: vec3f) -> bool {
    return shoot(point, direction).distance > length(it.centre - point);
}

// Lamps light the scene and show in its reflections, but the camera does not see them.
fn path(first: Ray) -> vec3f {
    var ray = first;
    var sum = vec3f(0.0);
    var carried = vec3f(1.0);
    for (var bounce = 0; bounce < BOUNCES && ray.thing != NOTHING; bounce++) {
        let it = surface_of(ray);
        let picked = lamp(min(i32(random() * f32(LAMPS)), LAMPS - 1));
        let solid = extent(picked, it.point);
        let toward = basis_around(normalize(picked.centre - it.point)) * in_cap(1.0 - solid / (2.0 * PI), dice());
        let direct = reflectance(it, toward);
        if is_lit(picked, it.point, toward) {
            sum += carried * picked.radiance * direct.rgb / (1.0 / (solid * f32(LAMPS)) + direct.a);
        }
        ray = shoot(it.point, scatter(it, random(), dice()));
        let onward = reflectance(it, ray.direction);
        for (var index = 0; index < LAMPS; index++) {
            let met = lamp(index);
            let distance = enter_sphere(it.point - met.centre, ray.direction, met.radius);
            if distance > 0.0 && distance < ray.distance {
                sum += carried * met.radiance * onward.rgb / (1.0 / (extent(met, it.point) * f32(LAMPS)) + onward.a);
            }
        }
        carried *= onward.rgb / max(onward.a, 1e-9);
    }
    return sum + select(vec3f(0.0), carried * sky(ray.direction), ray.thing == NOTHING);
}

// What a rasteriser would draw: the sky's light unshadowed, and each lamp as a point.
fn noiseless(ray: Ray) -> vec3f {
    if ray.thing == NOTHING {
        return sky(ray.direction);
    }
    var it = surface_of(ray);
    it.roughness = max(it.roughness, 0.45);
    var sum = it.diffuse * sky(ray.normal) + it.specular * sky(reflect(ray.direction, ray.normal));
    for (var index = 0; index < LAMPS; index++) {
        let one = lamp(index);
        let toward = normalize(one.centre - it.point);
        if is_lit(one, it.point, toward) {
            sum += one.radiance * extent(one, it.point) * reflectance(it, toward).rgb;
        }
    }
    return sum;
}

@group(1) @binding(0) var colour_out: texture_storage_2d<rgba32float, write>;
@group(1) @binding(1) var diffuse_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(2) var specular_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(3) var normal_out: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(16, 16)
fn shade(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= shot.size) {
        return;
    }
    let centre = vec2f(id.xy) + 0.5 + shot.jitter;
    state = scramble(id.x + scramble(id.y + scramble(shot.seed)));
    var sum = vec3f(0.0);
    for (var sample = 0u; sample < shot.samples; sample++) {
        // A lattice spreads the samples evenly over the pixel.
        let offset = vec2f((f32(sample) + 0.5) / f32(shot.samples), fract(0.618034 * f32(sample + shot.seed))) - 0.5;
        let ray = from_camera(centre + select(vec2f(0.0), offset, (shot.flags & ANTIALIAS) != 0u));
        if (shot.flags & NOISELESS) != 0u {
            sum += noiseless(ray);
        } else {
            sum += path(ray);
        }
    }
    let ray = from_camera(centre);
    let it = surface_of(ray);
    let met = f32(ray.thing != NOTHING);
    textureStore(colour_out, id.xy, vec4f(sum / f32(shot.samples), 1.0));
    textureStore(diffuse_out, id.xy, vec4f(it.diffuse * met, 1.0));
    textureStore(specular_out, id.xy, vec4f(it.specular * met, 1.0));
    textureStore(normal_out, id.xy, vec4f(ray.normal * met, it.roughness));
}

@group(1) @binding(0) var depth_out: texture_storage_2d<r32float, write>;
@group(1) @binding(1) var motion_out: texture_storage_2d<rgba32float, write>;

// Reversed depth with no far plane, and motion in pixels with the change of view z.
@compute @workgroup_size(16, 16)
fn locate(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= shot.size) {
        return;
    }
    let centre = vec2f(id.xy) + 0.5 + shot.jitter;
    let ray = from_camera(centre);
    let z = ray.distance * dot(ray.direction, shot.view_to_world[2].xyz);
    let moved = travel(ray.thing, shot.previous_time) - travel(ray.thing, shot.time);
    let before = shot.previous_world_to_view * vec4f(ray.origin + ray.distance * ray.direction + moved, 1.0);
    let place = (before.xy / (min(before.z, -1e-6) * shot.spread) * vec2f(-0.5, 0.5) + 0.5) * vec2f(shot.size);
    textureStore(depth_out, id.xy, vec4f(select(-shot.near / z, 0.0, ray.thing == NOTHING)));
    textureStore(motion_out, id.xy, vec4f(place - centre, before.z - z, 0.0));
}
