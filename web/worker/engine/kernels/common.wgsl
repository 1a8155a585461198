// Stands ahead of every kernel of a step. `Stored` is the type of the weights and the cache; all arithmetic is
// float32. A step computes one token for each of its rows, and a dispatch counts rows along x.

// As rows.ts writes it.
struct Row {
  slot: u32,
  position: u32,
  // -1 stands for the token that was last picked for the slot.
  token: i32,
  // How many rows just before this one are earlier positions of the same slot.
  earlier: u32,
  temperature: f32,
  top_p: f32,
  random: f32,
  top_k: u32,
}
const MAX_ROWS = 16u;
// A step's rows, and one of zeros after them.
alias Rows = array<Row, MAX_ROWS + 1u>;

// A vector that a matrix will multiply is kept with its chunks of 32 values interleaved, four values at a time,
// so that neighbouring threads, which take neighbouring chunks, read neighbouring memory.
// Gives the place of the values 4 * quad to 4 * quad + 3, in a vector of `length` values.
fn interleaved(quad: u32, length: u32) -> u32 {
  return quad % 8u * (length / 32u) + quad / 8u;
}
