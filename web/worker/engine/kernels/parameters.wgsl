// A launch's small weights, such as biases and norms, end to end. Constants named *_AT say at which quad each starts.

// Where a parameter is that the launch does not have.
const NOWHERE = 0xffffffu;

@group(0) @binding(2) var<storage, read> parameters: array<vec4f>;

fn parameter(start: u32, index: u32) -> f32 { return parameters[start + index / 4u][index % 4u]; }
