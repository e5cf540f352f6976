// A path tracer with Lambert and GGX lobes. It samples one lamp and one lobe at each bounce, and weighs the two.

const PI = 3.14159265;
const BOUNCES = 3;
const ANTIALIAS = 1u;
const NOISELESS = 2u;

var<private> state: u32;

// A permuted congruential generator.
fn scramble(value: u32) -> u32 {
    let next = value * 747796405u + 2891336453u;
    let word = ((next >> ((next >> 28u) + 4u)) ^ next) * 277803737u;
    return (word >> 22u) ^ word;
}

fn random() -> f32 {
    state = scramble(state);
    return f32(state >> 8u) / 16777216.0;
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

struct Surface {
    // Just off the surface.
    point: vec3f,
    // Tangent, bitangent and normal.
    basis: mat3x3f,
    // The way to the viewer, in that basis.
    view: vec3f,
    diffuse: vec3f,
    // The reflectance head on, and roughly the whole of it from this view.
    head_on: vec3f,
    specular: vec3f,
    roughness: f32,
}

fn basis_around(axis: vec3f) -> mat3x3f {
    let tangent = normalize(cross(axis, select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), abs(axis.x) > 0.7)));
    return mat3x3f(tangent, cross(axis, tangent), axis);
}

fn surface_of(ray: Ray) -> Surface {
    let point = ray.origin + ray.distance * ray.direction;
    let it = material(ray.thing, point - travel(ray.thing, shot.time));
    let basis = basis_around(ray.normal);
    var view = -ray.direction * basis;
    view.z = max(view.z, 1e-3);
    let head_on = mix(vec3f(0.04), it.colour, it.metal);
    let specular = mix(head_on, max(head_on, vec3f(1.0 - it.roughness)), pow(max(1.0 - view.z, 1e-6), 5.0));
    let diffuse = it.colour * (1.0 - it.metal) * (1.0 - specular);
    return Surface(point + 1e-3 * ray.normal, basis, view, diffuse, head_on, specular, max(it.roughness, 0.05));
}

fn specular_chance(it: Surface) -> f32 {
    return max(0.2, dot(it.specular, vec3f(1.0)) / max(dot(it.specular + it.diffuse, vec3f(1.0)), 1e-6));
}

// The reflectance times the cosine, and the density with which `scatter` picks this direction.
fn reflectance(it: Surface, direction: vec3f) -> vec4f {
    let light = direction * it.basis;
    if light.z <= 0.0 {
        return vec4f(0.0);
    }
    let halfway = normalize(light + it.view);
    let a2 = pow(it.roughness, 4.0);
    let root = halfway.z * halfway.z * (a2 - 1.0) + 1.0;
    let cosines = vec2f(it.view.z, light.z);
    let seen = 2.0 * cosines / (cosines + sqrt(a2 + (1.0 - a2) * cosines * cosines));
    let density = a2 / (PI * root * root) * seen.x / (4.0 * it.view.z);
    let fresnel = mix(it.head_on, vec3f(1.0), pow(max(1.0 - dot(halfway, light), 1e-6), 5.0));
    let reflected = it.diffuse * light.z / PI + fresnel * density * seen.y;
    return vec4f(reflected, mix(light.z / PI, density, specular_chance(it)));
}

// A direction within a cap of the sphere that reaches down to this cosine.
fn in_cap(cosine: f32) -> vec3f {
    let z = mix(cosine, 1.0, random());
    let angle = 2.0 * PI * random();
    return vec3f(sqrt(max(1.0 - z * z, 0.0)) * vec2f(cos(angle), sin(angle)), z);
}

fn scatter(it: Surface) -> vec3f {
    if random() >= specular_chance(it) {
        return it.basis * normalize(in_cap(-1.0) + vec3f(0.0, 0.0, 1.0001));
    }
    let stretch = vec3f(vec2f(it.roughness * it.roughness), 1.0);
    let view = normalize(it.view * stretch);
    return it.basis * reflect(-it.view, normalize((in_cap(-view.z) + view) * stretch + vec3f(0.0, 0.0, 1e-6)));
}

// The solid angle of a lamp.
fn extent(it: Lamp, point: vec3f) -> f32 {
    return 2.0 * PI * (1.0 - sqrt(saturate(1.0 - it.radius * it.radius / dot(it.centre - point, it.centre - point))));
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
        let toward = basis_around(normalize(picked.centre - it.point)) * in_cap(1.0 - solid / (2.0 * PI));
        let direct = reflectance(it, toward);
        if is_lit(picked, it.point, toward) {
            sum += carried * picked.radiance * direct.rgb / (1.0 / (solid * f32(LAMPS)) + direct.a);
        }
        ray = shoot(it.point, scatter(it));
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
