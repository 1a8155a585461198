// Reads a matrix [outputs, INPUTS] that is not quantised, as quantised.wgsl reads one that is.

@group(0) @binding(0) var<storage, read> table: array<vec4<Stored>>;

// 32 weights of one output.
alias Chunk = array<vec4<Stored>, 8>;

fn load_chunk(output: u32, chunk: u32) -> Chunk {
  let at = output * (INPUTS / 4u) + 8u * chunk;
  return Chunk(
    table[at], table[at + 1u], table[at + 2u], table[at + 3u],
    table[at + 4u], table[at + 5u], table[at + 6u], table[at + 7u]);
}

fn unpack_quad(chunk: Chunk, quad: u32) -> vec4f { return vec4f(chunk[quad]); }

fn scale_of(chunk: Chunk, quad: u32) -> f32 { return 1; }
