// Stands ahead of every kernel. Activations are float32, and no device is asked for an optional feature.
//
// A pass computes one token for each of its rows, and a dispatch counts rows along x. A step is a pass of up to
// MAX_ROWS rows of any sequences. A chunk is a pass over part of one prompt. A quad is four neighbouring values.

// As rows.ts writes it.
struct Row {
  slot: u32,
  position: u32,
  // -1 stands for the token that was last picked for the slot.
  token: i32,
  // How many rows just before this one, and just after it, belong to the same slot.
  earlier: u32,
  temperature: f32,
  top_p: f32,
  random: f32,
  top_k: u32,
  @size(16) later: u32,
}
const MAX_ROWS = 16u;
const MAX_SLOTS = 16u;
// A step's rows, and one of zeros after them.
alias Rows = array<Row, MAX_ROWS + 1u>;

// A vector that a matrix will multiply in a step is kept with its chunks of 32 values interleaved, a quad at a time,
// so that neighbouring threads, which take neighbouring chunks, read neighbouring memory.
// Gives the place of a quad in such a vector of `length` values.
fn interleaved(quad: u32, length: u32) -> u32 {
  return quad % 8u * (length / 32u) + quad / 8u;
}

// A view says where a value lies in its buffer: its first quad, the quads from one row to the next, and its length if
// it is interleaved. Gives the place of one quad of one row.
fn place_in(view: vec3u, row: u32, quad: u32) -> u32 {
  return view.x + row * view.y + select(quad, interleaved(quad, view.z), view.z > 0u);
}

// weights * values + sum, in no more operations than there are weights.
fn accumulate(weights: mat4x4f, values: vec4f, sum: vec4f) -> vec4f {
  return fma(weights[0], values.xxxx, fma(weights[1], values.yyyy, fma(weights[2], values.zzzz, fma(weights[3], values.wwww, sum))));
}

fn sigmoid(x: vec4f) -> vec4f { return 1 / (1 + exp(min(-x, vec4f(80)))); }

// In the order of `Activation` in operations.py: identity, SiLU, GELU, sigmoid.
fn activated(kind: u32, x: vec4f) -> vec4f {
  if (kind == 1u) { return x * sigmoid(x); }
  // (1 + tanh(y)) / 2 is sigmoid(2 y).
  if (kind == 2u) { return x * sigmoid(1.5957691216 * (x + 0.044715 * x * x * x)); }
  if (kind == 3u) { return sigmoid(x); }
  return x;
}
