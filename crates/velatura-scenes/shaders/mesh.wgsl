// Morphs and skins meshes in this frame and the previous one, and reads their materials.

struct Material {
    color: vec4f,
    emission: vec3f,
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion: f32,
    blended: u32,
    double_sided: u32,
    unlit: u32,
    maps: array<mat2x4f, 5>,
}

struct Instance { matrix: u32, skinned: u32, weight: u32, targets: u32, vertices: u32 }
struct Placement { now: mat4x4f, before: mat4x4f }

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var color_map: texture_2d<f32>;
@group(1) @binding(2) var color_sampler: sampler;
@group(1) @binding(3) var emission_map: texture_2d<f32>;
@group(1) @binding(4) var emission_sampler: sampler;
@group(1) @binding(5) var metal_map: texture_2d<f32>;
@group(1) @binding(6) var metal_sampler: sampler;
@group(1) @binding(7) var normal_map: texture_2d<f32>;
@group(1) @binding(8) var normal_sampler: sampler;
@group(1) @binding(9) var occlusion_map: texture_2d<f32>;
@group(1) @binding(10) var occlusion_sampler: sampler;
@group(2) @binding(0) var<storage> instances: array<Instance>;
@group(2) @binding(1) var<storage> placements: array<Placement>;
// Now and before.
@group(2) @binding(2) var<storage> morph_weights: array<vec2f>;
@group(3) @binding(0) var<storage> morphs: array<array<f32, 6>>;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec4f,
    @location(4) color: vec4f,
    @location(5) joints: vec4u,
    @location(6) weights: vec4f,
}

struct Fragment {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) before: vec3f,
    @location(2) @interpolate(perspective, centroid) normal: vec3f,
    @location(3) tangent: vec4f,
    @location(4) uv: vec4f,
    @location(5) color: vec4f,
    // -1 where the placement mirrors the mesh.
    @location(6) @interpolate(flat) handedness: f32,
}

fn unit_or_zero(v: vec3f) -> vec3f {
    let scaled = v / max(max(abs(v.x), abs(v.y)), max(abs(v.z), 1e-30));
    return scaled * inverseSqrt(max(dot(scaled, scaled), 1e-30));
}

fn placement_of(instance: Instance, vertex: Vertex) -> Placement {
    if instance.skinned == 0u { return placements[instance.matrix]; }
    var sum = Placement();
    for (var i = 0; i < 4; i++) {
        let joint = placements[instance.matrix + vertex.joints[i]];
        sum = Placement(sum.now + joint.now * vertex.weights[i], sum.before + joint.before * vertex.weights[i]);
    }
    return sum;
}

@vertex
fn mesh_vertex(vertex: Vertex, @builtin(vertex_index) index: u32, @builtin(instance_index) which: u32) -> Fragment {
    let instance = instances[which];
    var now = vertex.position;
    var before = vertex.position;
    var normal = vertex.normal;
    for (var i = 0u; i < instance.targets; i++) {
        let weights = morph_weights[instance.weight + i];
        if all(weights == vec2f(0.0)) { continue; }
        let change = morphs[i * instance.vertices + index];
        now += weights.x * vec3f(change[0], change[1], change[2]);
        before += weights.y * vec3f(change[0], change[1], change[2]);
        normal += weights.x * vec3f(change[3], change[4], change[5]);
    }

    let placement = placement_of(instance, vertex);
    let axes = mat3x3f(placement.now[0].xyz, placement.now[1].xyz, placement.now[2].xyz);
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let handedness = select(1.0, -1.0, dot(axes[0], cofactors[0]) < 0.0);
    let position = (placement.now * vec4f(now, 1.0)).xyz;
    return Fragment(
        stage.clip * vec4f(position, 1.0),
        position,
        (placement.before * vec4f(before, 1.0)).xyz,
        unit_or_zero(cofactors * normal) * handedness,
        vec4f(unit_or_zero(axes * vertex.tangent.xyz), vertex.tangent.w * handedness),
        vertex.uv,
        vertex.color,
        handedness,
    );
}

fn map_uv(in: Fragment, slot: u32) -> vec2f {
    let rows = material.maps[slot];
    return vec4f(select(in.uv.xy, in.uv.zw, rows[0].w > 0.0), 1.0, 0.0) * rows;
}

// Drops a fragment that is masked out, or blended with less alpha than `least`.
fn base_color(in: Fragment, least: f32) -> vec4f {
    let color = material.color * in.color * textureSample(color_map, color_sampler, map_uv(in, 0u));
    let alpha = select(1.0, saturate(color.a), material.blended != 0u);
    if color.a < material.cutoff || alpha < least { discard; }
    return vec4f(color.rgb, alpha);
}

// 1 on a triangle's front and -1 on its back, which is dropped unless the material has two sides.
fn visible_side(in: Fragment, front: bool) -> f32 {
    let side = select(-1.0, 1.0, front) * in.handedness * stage.handedness;
    if side < 0.0 && material.double_sided == 0u { discard; }
    return side;
}

// The normal of the front, after the normal map.
fn mapped_normal(in: Fragment, normal: vec3f, dx: vec3f, dy: vec3f) -> vec3f {
    let uv = map_uv(in, 3u);
    let bump = textureSample(normal_map, normal_sampler, uv).xyz * 2.0 - 1.0;
    let uv_dx = dpdx(uv);
    let uv_dy = dpdy(uv);
    if material.normal_scale == 0.0 { return normal; }

    var tangent = in.tangent;
    if tangent.w == 0.0 {
        // The directions of the image's right and top on the surface.
        let winding = sign(uv_dx.x * uv_dy.y - uv_dx.y * uv_dy.x);
        let right = unit_or_zero(dx * uv_dy.y - dy * uv_dx.y) * winding;
        let top = unit_or_zero(dx * uv_dy.x - dy * uv_dx.x) * winding;
        tangent = vec4f(right, dot(cross(normal, right), top));
    }
    let right = unit_or_zero(tangent.xyz - normal * dot(normal, tangent.xyz));
    let top = cross(normal, right) * sign(tangent.w);
    return unit_or_zero((right * bump.x + top * bump.y) * material.normal_scale + normal * max(bump.z, 1e-3));
}

@fragment
fn mesh_color(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let side = visible_side(in, front);
    let color = base_color(in, 0.0);
    let dx = dpdx(in.position);
    let dy = dpdy(in.position);
    var facet = unit_or_zero(cross(dx, dy));
    facet *= select(-1.0, 1.0, dot(facet, stage.eye - in.position) > 0.0);
    let normal = select(facet * side, unit_or_zero(in.normal), any(in.normal != vec3f(0.0)));

    let metal = textureSample(metal_map, metal_sampler, map_uv(in, 2u));
    // A surface that curves within a pixel looks rough. Drawn smooth, it would sparkle.
    let roughness = max(material.roughness * metal.g, min(sqrt(length(fwidth(normal))) * 0.8, 0.5));
    let surface = Surface(
        Finish(color.rgb, material.metallic * metal.b, roughness),
        in.position,
        mapped_normal(in, normal, dx, dy) * side,
        material.emission * textureSample(emission_map, emission_sampler, map_uv(in, 1u)).rgb,
        mix(1.0, textureSample(occlusion_map, occlusion_sampler, map_uv(in, 4u)).r, material.occlusion),
        sunlight_at(in.position, normal * side),
        vec4f(0.0),
    );
    let lit: vec3f = shade(surface);
    return vec4f(stored_color(select(lit, color.rgb, material.unlit != 0u)), color.a);
}

// A blended surface has a shadow, motion and depth where it hides at least half of what is behind it.
@fragment
fn mesh_shadow(in: Fragment) {
    _ = base_color(in, 0.5);
}

@fragment
fn mesh_motion(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec2f {
    _ = visible_side(in, front);
    _ = base_color(in, 0.5);
    return pixels_moved(stage.clip * vec4f(in.position, 1.0), stage.clip_before * vec4f(in.before, 1.0));
}
