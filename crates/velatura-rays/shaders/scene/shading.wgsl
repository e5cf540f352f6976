// Lamps, and surfaces with Lambert and GGX lobes. The tracer of the training's random scenes shares this file.
// A die is a random number from 0 to 1.

const PI = 3.14159265;

struct Lamp {
    centre: vec3f,
    radius: f32,
    radiance: vec3f,
}

struct Material {
    colour: vec3f,
    roughness: f32,
    metal: f32,
}

// A permuted congruential generator.
fn scramble(value: u32) -> u32 {
    let next = value * 747796405u + 2891336453u;
    let word = ((next >> ((next >> 28u) + 4u)) ^ next) * 277803737u;
    return (word >> 22u) ^ word;
}

// The distance to a sphere around the origin, or -1.
fn enter_sphere(origin: vec3f, direction: vec3f, radius: f32) -> f32 {
    let square = max(dot(direction, direction), 1e-12);
    let along = -dot(origin, direction) / square;
    let closest = origin + along * direction;
    let depth = radius * radius - dot(closest, closest);
    return select(-1.0, along - sqrt(max(depth, 0.0) / square), depth > 0.0);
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

fn surface_with(it: Material, point: vec3f, normal: vec3f, arriving: vec3f) -> Surface {
    let basis = basis_around(normal);
    var view = -arriving * basis;
    view.z = max(view.z, 1e-3);
    let head_on = mix(vec3f(0.04), it.colour, it.metal);
    let specular = mix(head_on, max(head_on, vec3f(1.0 - it.roughness)), pow(max(1.0 - view.z, 1e-6), 5.0));
    let diffuse = it.colour * (1.0 - it.metal) * (1.0 - specular);
    return Surface(point + 1e-3 * normal, basis, view, diffuse, head_on, specular, max(it.roughness, 0.05));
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
fn in_cap(cosine: f32, dice: vec2f) -> vec3f {
    let z = mix(cosine, 1.0, dice.x);
    let angle = 2.0 * PI * dice.y;
    return vec3f(sqrt(max(1.0 - z * z, 0.0)) * vec2f(cos(angle), sin(angle)), z);
}

fn scatter(it: Surface, lobe_die: f32, dice: vec2f) -> vec3f {
    if lobe_die >= specular_chance(it) {
        return it.basis * normalize(in_cap(-1.0, dice) + vec3f(0.0, 0.0, 1.0001));
    }
    let stretch = vec3f(vec2f(it.roughness * it.roughness), 1.0);
    let view = normalize(it.view * stretch);
    let facet = normalize((in_cap(-view.z, dice) + view) * stretch + vec3f(0.0, 0.0, 1e-6));
    return it.basis * reflect(-it.view, facet);
}

// The solid angle of a lamp.
fn extent(it: Lamp, point: vec3f) -> f32 {
    return 2.0 * PI * (1.0 - sqrt(saturate(1.0 - it.radius * it.radius / dot(it.centre - point, it.centre - point))));
}
