// Writes signals to the image that the kernel binds as `signals_out`.

fn store_signals(pixel: vec2i, it: Signals) {
    textureStore(signals_out, pixel, 0, to_half(it.reflected));
    textureStore(signals_out, pixel, 1, to_half(it.albedo));
    textureStore(signals_out, pixel, 2, to_half(it.residual));
}
