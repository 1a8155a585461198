// Reads a matrix [outputs, INPUTS] of floats, with the functions that quantised.wgsl has.
// Constants: FLOAT_BITS (16 or 32); BRAIN, which is 1 for bfloat16; and STRIDED.

@group(0) @binding(4) var<storage, read> values: array<vec2u>;

const SUBTRACTS = false;

// 32 weights of one output, as they are stored. Floats of 16 bits fill half of each quad.
alias Chunk = array<vec4u, 8>;

// With STRIDED, a chunk's quads lie apart, so that threads which take neighbouring chunks read neighbouring memory.
fn place_of(chunk: u32, quad: u32) -> u32 { return select(8u * chunk + quad, quad * (INPUTS / 32u) + chunk, STRIDED == 1u); }

fn load_chunk(output: u32, chunk: u32) -> Chunk {
  var quads = Chunk();
  /* unroll */ for (var quad = 0u; quad < 8u; quad++) {
    let at = (output * (INPUTS / 4u) + place_of(chunk, quad)) * (FLOAT_BITS / 16u);
    quads[quad] = vec4u(values[at], values[at + FLOAT_BITS / 32u]);
  }
  return quads;
}

fn unpack_quad(chunk: Chunk, quad: u32) -> vec4f {
  let bits = chunk[quad];
  if (FLOAT_BITS == 32u) { return bitcast<vec4f>(bits); }
  if (BRAIN == 1u) { return bitcast<vec4f>((bits.xxyy << vec4u(16, 0, 16, 0)) & vec4u(0xffff0000u)); }
  return vec4f(unpack2x16float(bits.x), unpack2x16float(bits.y));
}

fn scale_of(chunk: Chunk, quad: u32) -> f32 { return 1; }

fn minimum_of(chunk: Chunk) -> vec2f { return vec2f(); }
