// Calls a flat scene's shader for each pixel.

struct Canvas { size: vec2f, orbit: vec2f, zoom: f32, time: f32 }

@group(0) @binding(0) var<uniform> canvas: Canvas;

@fragment
fn canvas_fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let p = (2.0 * pixel.xy - canvas.size) / (canvas.size.y * canvas.zoom);
    let color: vec3f = paint(vec2f(p.x, -p.y));
    return vec4f(saturate(color), 1.0);
}
