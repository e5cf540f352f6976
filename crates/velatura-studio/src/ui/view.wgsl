// One panel: a picture, a picture under its mask, a difference, or the blend weight.

struct View {
    // The picture's place, in pixels of the screen.
    corner: vec2f, size: vec2f,
    encodings: vec2u, mode: u32, gain: f32, white: f32, wants_linear: u32,
}

const MASKED = 1u;
const DIFFERENCE = 2u;
const WEIGHT = 3u;
const SRGB = 0u;
const HDR = 2u;
// Texels that are read along each axis. Past that, a pixel's area is sampled.
const MOST_TAPS = 6.0;

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var first: texture_2d<f32>;
@group(0) @binding(2) var second: texture_2d<f32>;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

// What `Look::show` does.
fn show(stored: vec3f, encoding: u32) -> vec3f {
    if encoding == SRGB { return saturate(stored); }
    var x = stored;
    if encoding == HDR {
        x /= view.white;
        x = select(x, 1.0 - 0.25 * exp(-5.77078 * (x - 0.75)), x > vec3f(0.75));
    }
    x = saturate(x);
    return select(12.92 * x, 1.055 * pow(x, vec3f(1.0 / 2.4)) - 0.055, x > vec3f(0.0031308));
}

fn decode(x: vec3f) -> vec3f { return select(x / 12.92, pow((x + 0.055) / 1.055, vec3f(2.4)), x > vec3f(0.04045)); }

// The mean over a screen pixel's area, in linear light and weighted by alpha. Enlarged texels stay square.
fn area(image: texture_2d<f32>, pixel: vec2f, is_encoded: bool) -> vec4f {
    let size = vec2f(textureDimensions(image));
    let step = size / view.size;
    // In integers, so that every panel rounds alike.
    let low = vec2f(vec2i(pixel) - vec2i(view.corner)) * step;
    let high = low + step;
    let stride = ceil((step + 1.0) / MOST_TAPS);
    var sum = vec4f();
    var total = 0.0;
    for (var y = floor(low.y); y < high.y; y += stride.y) {
        for (var x = floor(low.x); x < high.x; x += stride.x) {
            let at = vec2f(x, y);
            let part = min(at + stride, high) - max(at, low);
            var texel = textureLoad(image, vec2u(clamp(at, vec2f(), size - 1.0)), 0);
            if is_encoded { texel = vec4f(decode(saturate(texel.rgb)), texel.a); }
            sum += vec4f(texel.rgb, 1.0) * saturate(texel.a) * part.x * part.y;
            total += part.x * part.y;
        }
    }
    return vec4f(sum.rgb / max(sum.a, 1e-20), sum.a / total);
}

fn shown(image: texture_2d<f32>, pixel: vec2f, encoding: u32) -> vec4f {
    let mean = area(image, pixel, encoding == SRGB);
    return vec4f(show(mean.rgb, max(encoding, 1u)), mean.a);
}

// overlays.rs draws the same ramp as its legend.
fn ramp(weight: f32) -> vec3f {
    var stops = array(vec3f(16, 14, 44), vec3f(84, 40, 124), vec3f(196, 72, 96), vec3f(244, 164, 72), vec3f(252, 248, 196));
    let at = saturate(weight) * 4.0;
    let index = min(u32(at), 3u);
    return mix(stops[index], stops[index + 1u], at - f32(index)) / 255.0;
}

fn colour(pixel: vec2f) -> vec3f {
    if view.mode == WEIGHT {
        let weight = area(first, pixel, false);
        return mix(vec3f(0.1 + 0.5 * weight.r), ramp(weight.r), weight.g);
    }
    let own = shown(first, pixel, view.encodings.x);
    if view.mode == DIFFERENCE { return saturate(0.5 + view.gain * own.a * (shown(second, pixel, view.encodings.y).rgb - own.rgb)); }
    let square = vec2u(pixel) / 8u;
    let picture = mix(vec3f(0.16 + 0.07 * f32((square.x + square.y) & 1u)), own.rgb, own.a);
    if view.mode != MASKED { return picture; }
    let held = 1.0 - area(second, pixel, false).rgb;
    let most = max(max(held.r, held.g), held.b);
    let tint = (held.r * vec3f(1.0, 0.1, 0.3) + held.g * vec3f(1.0, 0.7, 0.1) + held.b * vec3f(0.7, 0.1, 0.6)) / max(held.r + held.g + held.b, 1e-6);
    return mix(picture, tint, 0.5 * most);
}

@fragment
fn paint(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let encoded = colour(position.xy);
    return vec4f(select(encoded, decode(encoded), view.wants_linear != 0u), 1.0);
}
