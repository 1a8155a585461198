// A launch's small weights, such as biases and norms, end to end. Constants named *_AT say where each starts.

// Where a parameter is that the launch does not have.
const NOWHERE = 0xffffffu;

@group(0) @binding(2) var<storage, read> parameters: array<f32>;

fn parameter_quad(start: u32, quad: u32) -> vec4f {
  let at = start + 4u * quad;
  return vec4f(parameters[at], parameters[at + 1u], parameters[at + 2u], parameters[at + 3u]);
}
