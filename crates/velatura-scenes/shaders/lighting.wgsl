// The light from a direction, without the sun itself. `blur` runs from 0, sharp, to 1, half the sky.
fn sky(direction: vec3f, blur: f32) -> vec3f {
    let height = max(direction.y, 0.0);
    var color = mix(HORIZON, ZENITH, 1.0 - exp(-mix(19.0, 1.1, sqrt(blur)) * height - 0.3 * blur));
    color += SUNLIGHT * 0.1 * pow(saturate(0.5 + 0.5 * dot(direction, stage.sun)), mix(12.0, 4.0, blur));
    if blur < 0.5 && height > 0.0 {
        let cover = smoothstep(0.48, 0.78, fractal_noise(direction.xz * 1.5 / (height + 0.12)));
        color = mix(color, CLOUD, 0.8 * cover * smoothstep(0.0, 0.08, height) * (1.0 - 2.0 * blur));
    }
    return mix(color, EARTH, smoothstep(0.0, 1.0, (blur - direction.y) / (0.15 + 2.0 * blur)));
}

// What a reflected ray meets: the sky, or the floor.
fn surroundings(origin: vec3f, ray: vec3f, blur: f32) -> vec3f {
    let far = sky(ray, blur);
    if ray.y > -0.01 { return far; }
    let reach = max(origin.y, 0.0) / -ray.y;
    let floor_color = ground(origin.xz + ray.xz * reach, vec2f(0.01 + reach * (0.02 + 3.0 * blur) / -ray.y)).color;
    let lit = floor_color * (SUNLIGHT * stage.sun.y / 3.14159 + 0.5 * (ZENITH + HORIZON));
    return mix(far, lit, smoothstep(0.0, 0.1 + blur, -ray.y) * (1.0 - blur));
}

// The light that leaves a surface for the eye: Lambert's law, and GGX with Smith's shadowing.
//
// A surface has a position, a normal, an emission, the shares of light that reach it (sunlight, openness),
// the floor's reflection, and a finish with a color, metallic and roughness.
fn shade(surface: Surface) -> vec3f {
    let finish = surface.finish;
    let roughness = clamp(finish.roughness, 0.07, 1.0);
    let n = surface.normal;
    let v = normalize(stage.eye - surface.position);
    let h = normalize(v + stage.sun);
    let nv = max(dot(n, v), 1e-3);
    let nl = saturate(dot(n, stage.sun));
    let nh = saturate(dot(n, h));
    let diffuse = finish.color * (1.0 - finish.metallic);
    let head_on = mix(vec3f(0.04), finish.color, finish.metallic);

    let a2 = pow(roughness, 4.0);
    let spread = nh * nh * (a2 - 1.0) + 1.0;
    let visible = 0.5 / (nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2));
    let fresnel = mix(head_on, vec3f(1.0), pow(saturate(1.0 - dot(v, h)), 5.0));
    // A highlight is capped, since one far too bright for its pixel would flicker.
    let highlight = min(a2 / (spread * spread) * visible, 12.0) * fresnel;
    let direct = (diffuse * (1.0 - fresnel) + highlight) * SUNLIGHT / 3.14159 * nl * surface.sunlight;

    let grazing = mix(head_on, max(vec3f(1.0 - roughness), head_on), pow(saturate(1.0 - nv), 5.0));
    let around = surroundings(surface.position, reflect(-v, n), roughness * roughness);
    let mirrored = around * (1.0 - surface.reflection.a) + surface.reflection.rgb;
    let ambient = diffuse * (1.0 - grazing) * sky(n, 1.0) + grazing * mirrored;
    return direct + ambient * surface.openness + surface.emission;
}
