// From the user's colours to those that the network sees, and back.

struct Source { scene: vec4f, proxy: vec4f, alpha: f32, editable: bool }

fn relative(scene: vec4f) -> vec4f { return limit(div(finite_or_zero(scene), vec4f(job.white)), 0.0, 1e28); }

fn shoulder(x: vec4f) -> vec4f {
    return select(x, r(0.75 + r(0.25 * r(1.0 - e_to(r(-5.77078 * r(x - 0.75)))))), x > vec4f(0.75));
}

fn source(pixel: vec4f) -> Source {
    let covered = pixel.w > 0.0 && finite(pixel).w;
    var scene = pixel;
    if job_alpha() == ALPHA_PREMULTIPLIED && covered { scene = div(pixel, pixel.wwww); }
    var proxy = sat(finite_or_zero(scene));
    if job_encoding() == ENCODING_HDR { proxy = shoulder(relative(scene)); }
    if job_encoding() != ENCODING_SRGB { proxy = srgb_encode(proxy); }
    if job_encoding() == ENCODING_HDR { proxy = to_half(proxy); }
    return Source(scene, proxy, pixel.w, all(finite(scene).xyz) && (covered || job_alpha() == ALPHA_STRAIGHT));
}

fn with_color_strength(original: vec4f, edited: vec4f) -> vec4f {
    let brightness = luminance(original);
    let relit = select(original, r(original * limit(div(luminance(edited), brightness), 0.0, 4.0)), brightness > ZERO);
    return lerp(relit, edited, vec4f(job.color_strength));
}

fn restore_range(original: vec4f, seen: vec4f, shown: vec4f) -> vec4f {
    let o = luminance(original);
    let x = luminance(seen);
    let n = luminance(shown);
    let gain = div(select(r(n + r(o - x)), o, o < x), select(n, max(x, vec4f(1e-6)), o < x));
    return with_color_strength(original, select(r(shown * gain), original, n <= vec4f(1e-5)));
}

fn restore(base: Source, out: vec4f, gain: vec4f) -> vec4f {
    var color = out;
    if job_encoding() != ENCODING_SRGB || any(gain.xyz != ONE.xyz) {
        color = srgb_decode(out);
        if job_encoding() == ENCODING_HDR {
            let original = relative(base.scene);
            let seen = srgb_decode(base.proxy);
            let edit = r(restore_range(original, seen, color) - restore_range(original, seen, seen));
            // By bits, as a driver may turn a comparison of floats into a minimum, which keeps -0.
            let least = select(ZERO, base.scene, bits(base.scene) > SIGN);
            color = between_lanes(r(base.scene + r(edit * job.white)), least, vec4f(FLOAT_MAX));
        }
        color = r(color * gain);
        if job_encoding() == ENCODING_SRGB { color = srgb_encode(color); }
        if job_encoding() == ENCODING_LINEAR { color = sat(color); }
    }
    if job_alpha() == ALPHA_PREMULTIPLIED { color = r(color * base.alpha); }
    return vec4f(limit(color, -FLOAT_MAX, FLOAT_MAX).xyz, base.alpha);
}
