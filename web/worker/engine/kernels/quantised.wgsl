// Reads a quantised matrix [MATRIX_OUTPUTS, INPUTS], a chunk of 32 weights at a time. A weight is
// scale * (value - zero point) - minimum, with a scale for each BLOCK values of BITS bits.
//
// ONNX's MatMulNBits is read as it is stored, and repack.wgsl brings GGUF's types into the same three buffers:
// - `values`: 8 bits each, or the lowest 4, with the earlier of a pair in the lower bits.
// - `scales`: SCALE_WORDS words, in the way that SCALES names.
// - `extra`: the zero points, if ZERO_POINTS is 1; or the bits above the fourth, in the order of `unpack_bytes`.
//
// With RAISED, 4-bit values are unpacked with 1,024 added to the even ones and 64 to the odd, which takes fewer
// operations. That and the zero point then count as part of the minimum. It pays where a weight meets only one row.

const FLOAT32 = 0u;
const FLOAT16 = 1u;
// A float16 scale, then a float16 that is added to each weight.
const PAIRS = 2u;
// For each 8 chunks: two float16 factors, then two bytes for each chunk. These are its scale and its minimum; or, for
// 6 bits, the signed scales of its halves.
const TWO_LEVELS = 3u;

const BLOCKS = (INPUTS + BLOCK - 1u) / BLOCK;
const CHUNK_VECTORS = 1u + BITS / 8u;
const VECTORS = BLOCKS * BLOCK / 32u * CHUNK_VECTORS;
const HAS_MINIMUM = SCALES == PAIRS || (SCALES == TWO_LEVELS && BITS < 6u);
// Whether `minimum_of` can be other than 0.
const SUBTRACTS = HAS_MINIMUM || RAISED == 1u;
const MIDDLE = 1u << (BITS - 1u);

// The sizes are fixed so that bounds are checked against constants. No buffer may be smaller than its array.
@group(0) @binding(4) var<storage, read> values: array<vec4u, MATRIX_OUTPUTS * VECTORS>;
@group(0) @binding(5) var<storage, read> scales: array<u32, SCALE_WORDS>;
@group(0) @binding(6) var<storage, read> extra: array<vec2u>;

// Each half has its own scale and zero point, since a block may be as short as 16.
struct Chunk { words: array<vec4u, 2>, scales: vec2f, zeros: vec2f, minimum: f32 }

fn extra_word(index: u32) -> u32 { return extra[index / 2u][index % 2u]; }

fn zero_point(output: u32, block: u32) -> f32 {
  if (HAS_MINIMUM) { return 0; }
  if (ZERO_POINTS == 0u) { return f32(MIDDLE); }
  let at = output * ((BLOCKS * BITS + 7u) / 8u * 8u / BITS) + block;
  return f32(extractBits(extra_word(at / (32u / BITS)), at % (32u / BITS) * BITS, BITS));
}

fn half_word(start: u32, index: u32) -> u32 { return scales[start + index / 2u] >> (16u * (index % 2u)); }

fn plain_scale(index: u32) -> f32 {
  if (SCALES == FLOAT32) { return bitcast<f32>(scales[index]); }
  return unpack2x16float(half_word(0u, index)).x;
}

fn load_chunk(output: u32, chunk: u32) -> Chunk {
  let at = output * VECTORS + chunk * CHUNK_VECTORS;
  let first = select(chunk / max(BLOCK / 32u, 1u), 2u * chunk, BLOCK == 16u);
  let second = first + 16u / BLOCK;
  var loaded = Chunk(
    array(values[at], values[at + BITS / 8u]), vec2f(), vec2f(zero_point(output, first), zero_point(output, second)), 0);
  if (BITS == 5u) { loaded.words[1] = vec4u(extra_word(at)); }
  if (BITS == 6u) { loaded.words[1] = vec4u(extra[at], 0u, 0u); }
  if (SCALES == TWO_LEVELS) {
    let start = 5u * (output * (INPUTS / 256u) + chunk / 8u);
    let factors = unpack2x16float(scales[start]);
    let bytes = half_word(start + 1u, chunk % 8u);
    if (BITS == 6u) {
      loaded.scales = factors.x * vec2f(bitcast<vec2i>(vec2u(bytes << 24u, bytes << 16u)) >> vec2u(24));
    } else {
      loaded.scales = vec2f(factors.x * f32(bytes & 255u));
      loaded.minimum = factors.y * f32((bytes >> 8u) & 255u);
    }
  } else if (SCALES == PAIRS) {
    let pair = unpack2x16float(scales[at]);
    loaded.scales = pair.xx;
    loaded.minimum = -pair.y;
  } else {
    loaded.scales = vec2f(plain_scale(output * BLOCKS + first), plain_scale(output * BLOCKS + second));
  }
  return loaded;
}

// Which of an output's quads is a chunk's `quad`.
fn place_of(chunk: u32, quad: u32) -> u32 { return 8u * chunk + quad; }

// Four values, a byte each. Word 0 has the values 0, 2, 4 and 6, word 1 has 1, 3, 5 and 7, and so on to word 7.
fn unpack_bytes(chunk: Chunk, word: u32) -> u32 {
  if (BITS == 8u) {
    let words = chunk.words[word / 4u];
    let apart = (select(words.xy, words.zw, word % 4u >= 2u) >> vec2u(8u * (word % 2u))) & vec2u(0x00ff00ffu);
    let pairs = apart | (apart >> vec2u(8));
    return (pairs.x & 0xffffu) | (pairs.y << 16u);
  }
  let low = (chunk.words[0][word / 2u] >> (4u * (word % 2u))) & 0x0f0f0f0fu;
  if (BITS == 5u) { return low | (((chunk.words[1].x >> word) & 0x01010101u) << 4u); }
  if (BITS == 6u) { return low | (((chunk.words[1][word / 4u] >> (2u * (word % 4u))) & 0x03030303u) << 4u); }
  return low;
}

fn half_bytes(chunk: Chunk, half: u32) -> vec4u {
  let first = 4u * half;
  return vec4u(
    unpack_bytes(chunk, first), unpack_bytes(chunk, first + 1u), unpack_bytes(chunk, first + 2u), unpack_bytes(chunk, first + 3u));
}

// The values 4 * quad to 4 * quad + 3, less their zero point.
//
// Converting integers is slow. So each value is masked where it lies, in the fraction of a float whose exponent makes
// the value's lowest bit worth 1. Then the float's leading power of two is taken off.
fn unpack_quad(chunk: Chunk, quad: u32) -> vec4f {
  let zero = chunk.zeros[quad / 4u];
  if (RAISED == 1u) {
    // Each half of a word becomes a float16, and the two halves belong to neighbouring quads.
    let word = chunk.words[0][quad / 2u];
    let halves = (vec2u(word, word >> 8u).xxyy & vec2u(0x000f000f, 0x00f000f0).xyxy) | vec2u(0x64006400, 0x54005400).xyxy;
    return transpose(mat4x2f(
      unpack2x16float(halves.x), unpack2x16float(halves.y), unpack2x16float(halves.z), unpack2x16float(halves.w)))[quad % 2u];
  }
  if (BITS == 4u) {
    const ONE = 0x3f800000u;
    const MASKS = vec4u(0x780, 0x7800, 0x78000, 0x780000) | vec4u(ONE);
    const POWERS = vec4f(65536, 4096, 256, 16);
    let word = chunk.words[0][quad / 2u];
    let shifted = select(word << 7u, word >> 9u, quad % 2u == 1u) | ONE;
    return fma(bitcast<vec4f>(vec4u(shifted) & MASKS), POWERS, -(POWERS + zero));
  }
  // The first two bytes of each word are taken.
  const MASKS = vec4u(0xff, 0xff, 0xff00, 0xff00);
  const POWERS = vec4f(8388608, 8388608, 32768, 32768);
  var words = vec2u(chunk.words[quad / 4u][quad % 4u]) >> vec2u(0, 16);
  if (BITS < 8u) {
    words = vec2u(unpack_bytes(chunk, quad & 6u), unpack_bytes(chunk, quad | 1u)) >> vec2u(16u * (quad % 2u));
  }
  let found = bitcast<vec4f>((words.xyxy & MASKS) | vec4u(0x4b000000, 0x4b000000, 0x47000000, 0x47000000)) - (POWERS + zero);
  return select(found, found.xzyw, BITS == 8u);
}

fn scale_of(chunk: Chunk, quad: u32) -> f32 { return chunk.scales[quad / 4u]; }

// For the even weights of the chunk, and for the odd ones.
fn minimum_of(chunk: Chunk) -> vec2f {
  if (RAISED == 1u) { return chunk.scales.x * (vec2f(1024, 64) + chunk.zeros.x) + chunk.minimum; }
  return vec2f(chunk.minimum);
}
