// Writes four of a pixel's features to the image that the kernel binds as `features_out`.

fn describe(pixel: vec2i, plane: i32, values: vec4f) {
    textureStore(features_out, pixel, plane, to_half(finite(values)));
}
