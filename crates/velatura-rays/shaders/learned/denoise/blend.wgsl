// Blends the frame into history, as far as the network trusts that.

@group(1) @binding(5) var steering_in: texture_2d_array<f32>;
@group(1) @binding(6) var past_in: texture_2d_array<f32>;
@group(1) @binding(7) var signals_out: Planes;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = vec2i(id.xy);
    if !inside(pixel, frame.size) {
        return;
    }
    let past = signals_in(past_in, pixel);
    let blend = blend_of(past.reflected.a, textureLoad(steering_in, pixel, CHOICES, 0).x);
    store_signals(pixel, blended(past, signals_at(pixel), blend));
}
