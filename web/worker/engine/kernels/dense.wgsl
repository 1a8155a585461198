// Reads a matrix [outputs, INPUTS] that is not quantised, as quantised.wgsl reads one that is.

@group(0) @binding(0) var<storage, read> table: array<vec4<Stored>>;

// 32 weights of one output.
alias Chunk = array<vec4<Stored>, 8>;

// A chunk's quads lie apart, so that neighbouring threads read neighbouring memory.
fn place_of(chunk: u32, quad: u32) -> u32 { return quad * (INPUTS / 32u) + chunk; }

fn load_chunk(output: u32, chunk: u32) -> Chunk {
  var quads = Chunk();
  /* unroll */ for (var quad = 0u; quad < 8u; quad++) {
    quads[quad] = table[output * (INPUTS / 4u) + place_of(chunk, quad)];
  }
  return quads;
}

fn unpack_quad(chunk: Chunk, quad: u32) -> vec4f { return vec4f(chunk[quad]); }

fn scale_of(chunk: Chunk, quad: u32) -> f32 { return 1; }
