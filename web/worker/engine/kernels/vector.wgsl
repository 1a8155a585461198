// Shared by the decode kernels. `Stored` is the type of the weights and the cache; all arithmetic is float32.

// A vector that a matrix will multiply is kept with its blocks of 32 interleaved, four values at a time,
// so that neighbouring threads, which take neighbouring blocks, read neighbouring memory.
fn interleaved(index: u32, length: u32) -> u32 {
  return (index % 32u / 4u) * (length / 8u) + index / 32u * 4u + index % 4u;
}
