// Reads a matrix as MatMulNBits stores it: [outputs, blocks, BLOCK values of BITS bits], with a scale for each
// block and perhaps a zero point. dense.wgsl has the same four functions for a matrix that is not quantised.
// Constants: MATRIX_OUTPUTS, INPUTS, BITS (4 or 8), BLOCK (16 to 128), ZERO_POINTS (0 or 1).

const BLOCKS = (INPUTS + BLOCK - 1u) / BLOCK;
const VECTORS = BLOCKS * BLOCK * BITS / 128u;

@group(0) @binding(0) var<storage, read> quants: array<vec4u, MATRIX_OUTPUTS * VECTORS>;
@group(0) @binding(1) var<storage, read> scales: array<Stored, MATRIX_OUTPUTS * BLOCKS>;
@group(0) @binding(2) var<storage, read> zero_points: array<u32>;

// 32 weights of one output. Each half has its own scale and zero point, since a block may be as short as 16.
struct Chunk { words: array<vec4u, 2>, scales: vec2f, zeros: vec2f }

fn zero_point(output: u32, block: u32) -> f32 {
  if (ZERO_POINTS == 0u) { return f32(1u << (BITS - 1u)); }
  let at = output * ((BLOCKS * BITS + 7u) / 8u * 8u / BITS) + block;
  return f32(extractBits(zero_points[at / (32u / BITS)], at % (32u / BITS) * BITS, BITS));
}

fn load_chunk(output: u32, chunk: u32) -> Chunk {
  let at = output * VECTORS + chunk * (BITS / 4u);
  let first = select(chunk / max(BLOCK / 32u, 1u), 2u * chunk, BLOCK == 16u);
  let second = first + 16u / BLOCK;
  return Chunk(
    array(quants[at], quants[at + BITS / 8u]),
    vec2f(vec2(scales[output * BLOCKS + first], scales[output * BLOCKS + second])),
    vec2f(zero_point(output, first), zero_point(output, second)));
}

// Which of an output's quads is a chunk's `quad`.
fn place_of(chunk: u32, quad: u32) -> u32 { return 8u * chunk + quad; }

// The weights 4 * quad to 4 * quad + 3 of the chunk, before scaling.
fn unpack_quad(chunk: Chunk, quad: u32) -> vec4f {
  let zero = chunk.zeros[quad / 4u];
  if (BITS == 8u) { return unpack4x8unorm(chunk.words[quad / 4u][quad % 4u]) * 255 - zero; }
  // Converting integers is slow. So each nibble is masked where it lies in the fraction of a float that is 1 and
  // a bit. That float is scaled so that the nibble's lowest bit is worth 1, and its leading power is taken off.
  const ONE = 0x3f800000u;
  const MASKS = vec4u(0x780, 0x7800, 0x78000, 0x780000) | vec4u(ONE);
  const POWERS = vec4f(65536, 4096, 256, 16);
  let word = chunk.words[0][quad / 2u];
  let shifted = select(word << 7u, word >> 9u, quad % 2u == 1u) | ONE;
  return fma(bitcast<vec4f>(vec4u(shifted) & MASKS), POWERS, -(POWERS + zero));
}

fn scale_of(chunk: Chunk, quad: u32) -> f32 { return chunk.scales[quad / 4u]; }
