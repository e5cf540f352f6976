// At output size: weighs the 3x3 nearest samples, their cubic interpolation and history, as the network says.

// Four outer samples' logits, four more, and then the focus, the cubic's share, history's trust and its clamp's gate.
@group(1) @binding(1) var steering_in: texture_2d_array<f32>;
@group(1) @binding(2) var past_in: texture_2d_array<f32>;
@group(1) @binding(3) var history_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(4) var track_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(5) var colour_out: Output;

// The cubic's share, where the network asks for no change.
const USUAL_SHARPNESS = 0.3;

fn filtered(pixel: vec2i, samples: Samples, focus: f32) -> vec4f {
    let falloff = 2.0 * exp(clamp(focus, -4.0, 3.0));
    let own = samples.offset * ratio();
    var sum = colour_at(samples.middle);
    var total = 1.0;
    for (var i = 0; i < 8; i++) {
        let index = i + i32(i >= 4);
        let tap = vec2i(index % 3, index / 3) - 1;
        let way = vec2f(tap) * ratio() - own;
        let logit = clamp(textureLoad(steering_in, pixel, i / 4, 0)[i % 4], -12.0, 12.0);
        let weight = exp(logit - falloff * (dot(way, way) - dot(own, own)));
        sum += colour_at(samples.middle + tap) * weight;
        total += weight;
    }
    return sum / total;
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !inside(pixel, frame.output_size) {
        return;
    }
    let samples = samples_around(pixel);
    let choices = textureLoad(steering_in, pixel, 2, 0);
    let soft = filtered(pixel, samples, choices.x);
    let fresh = clamp(soft + (samples.cubic - soft) * (USUAL_SHARPNESS + choices.y), samples.lowest, samples.highest);

    let old = textureLoad(past_in, pixel, 0, 0);
    var track = textureLoad(past_in, pixel, 1, 0);
    let blend = blend_of(track.z, choices.z);
    var colour = mix(mix(clamp(old, samples.lowest, samples.highest), old, gate(choices.w)), fresh, blend);
    colour = clamp(vec4f(colour.rgb, settled(colour.a, fresh.a)), vec4f(0.0), vec4f(BRIGHTEST));
    track.z = frames_after(track.z, blend);
    textureStore(history_out, pixel, to_half(colour));
    textureStore(track_out, pixel, to_half(track));
    textureStore(colour_out, pixel, to_output(colour));
}
