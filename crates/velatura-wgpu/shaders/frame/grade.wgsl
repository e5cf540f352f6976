// The grade, on display-encoded values. A step that is neutral is skipped.

fn ease(unheld: vec4f) -> vec4f {
    let x = sat(unheld);
    return r(r(x * x) * r(3.0 - 2.0 * x));
}

// HSL's lightness, the chroma, and the most chroma that this lightness allows.
fn lightness_and_chroma(color: vec4f) -> vec4f {
    let most = vec4f(max(max(color.x, color.y), color.z));
    let least = vec4f(min(min(color.x, color.y), color.z));
    let sum = r(most + least);
    return r(vec4f(sum.x * 0.5, most.x - least.x, 1.0 - abs(r(sum - 1.0).x), 0.0));
}

fn color_cast(color: vec4f, hue: vec4f) -> vec4f {
    if hue.w == 0.0 { return color; }
    let hsl = lightness_and_chroma(color);
    return sat(lerp(color, r(r(hue * hsl.z) + hsl.x), hue.wwww));
}

fn zone(at: vec4f, i: f32, k: f32) -> vec4f { return r(r(ease(r(r(at - i) + 1.0)) * ease(r((i + 1.0) - at))) * k); }

fn zones(x: vec4f) -> vec4f {
    let at = r(4.0 * x);
    var sum = r(r(ease(r(1.0 - at)) * job.zones_0) + zone(at, 1.0, job.zones_1));
    sum = r(r(sum + zone(at, 2.0, job.zones_2)) + zone(at, 3.0, job.zones_3));
    return raise(x, two_to(-r(sum + r(ease(r(at - 3.0)) * job.zones_4))));
}

fn saturated(color: vec4f) -> vec4f {
    let hsl = lightness_and_chroma(color);
    if hsl.y <= 0.0 || hsl.z <= 0.0 { return color; }
    let before = div(hsl.yyyy, hsl.zzzz);
    var after = sat(r(before * job.saturation));
    if job.vibrance != 1.0 { after = sat(raise(after, vec4f(job.vibrance))); }
    return sat(r(r(r(color - hsl.x) * div(after, before)) + hsl.x));
}

fn grade(ungraded: vec4f) -> vec4f {
    var x = ungraded;
    if job.black != 0.0 || job.range != 1.0 { x = sat(div(r(x - job.black), vec4f(job.range))); }
    x = color_cast(x, vec4f(job_temperature_hue(), job.temperature));
    x = color_cast(x, vec4f(job_tint_hue(), job.tint));
    x = sat(r(x * job.exposure));
    x = sat(lerp(x, ease(x), vec4f(job.contrast)));
    if job.zones_0 != 0.0 || any(vec4f(job.zones_1, job.zones_2, job.zones_3, job.zones_4) != ZERO) { x = zones(x); }
    if job.gamma != 1.0 { x = raise(x, vec4f(job.gamma)); }
    if job.saturation != 1.0 || job.vibrance != 1.0 { x = saturated(x); }
    return x;
}
