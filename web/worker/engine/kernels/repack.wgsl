// Brings a piece of a GGUF matrix into the arrays that quantised.wgsl reads, and changes no number. GGUF's records are
// not aligned to words, and scatter a chunk's bits. native/blocks.py reads the same types.
// Constants: BITS; RECORD_BYTES; RECORD_CHUNKS, the chunks of 32 weights in a record (1 or 8); MINIMUM (0 or 1).

// The piece's first chunk in the matrix, which is even, and how many it has.
struct Piece { first: u32, count: u32 }

@group(0) @binding(0) var<uniform> piece: Piece;
@group(0) @binding(1) var<storage, read> stored: array<u32>;
@group(0) @binding(4) var<storage, read_write> values: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> scales: array<u32>;
@group(0) @binding(6) var<storage, read_write> extra: array<u32>;

// `at` is an even number of bytes.
fn half_at(at: u32) -> u32 { return (stored[at / 4u] >> (8u * (at % 4u))) & 0xffffu; }
fn word_at(at: u32) -> u32 { return half_at(at) | (half_at(at + 2u) << 16u); }
fn byte_at(at: u32) -> u32 { return (stored[at / 4u] >> (8u * (at % 4u))) & 0xffu; }
fn fields_at(at: u32, shift: u32, mask: u32) -> u32 { return (word_at(at) >> shift) & (mask * 0x01010101u); }

// The values 4 * quad to 4 * quad + 3 of a record's chunk, a byte each.
fn quad_of(record: u32, chunk: u32, quad: u32) -> u32 {
  let at = record + 4u * quad;
  if (BITS == 8u) { return word_at(at + 2u) ^ 0x80808080u; }
  if (BITS == 6u) {
    let low = fields_at(at + 64u * (chunk / 4u) + 32u * (chunk % 2u), 4u * (chunk / 2u % 2u), 15u);
    return low | (fields_at(at + 128u + 32u * (chunk / 4u), 2u * (chunk % 4u), 3u) << 4u);
  }
  if (RECORD_CHUNKS == 8u) {
    let low = fields_at(at + max(RECORD_BYTES, 128u) - 128u + 32u * (chunk / 2u), 4u * (chunk % 2u), 15u);
    return low | select(0u, fields_at(at + 16u, chunk, 1u) << 4u, BITS == 5u);
  }
  let low = fields_at(record + RECORD_BYTES - 16u + 4u * (quad % 4u), 4u * (quad / 4u), 15u);
  let fifth_bits = (word_at(record + 2u + 2u * MINIMUM) >> (4u * quad)) & 15u;
  // The product moves each of four bits to a byte of its own.
  return low | select(0u, ((fifth_bits * 0x00204081u) & 0x01010101u) << 4u, BITS == 5u);
}

// Bytes 0 and 2 of each of two words.
fn even_bytes(words: vec2u) -> u32 {
  let apart = words & vec2u(0x00ff00ffu);
  let pairs = apart | (apart >> vec2u(8));
  return (pairs.x & 0xffffu) | (pairs.y << 16u);
}

// A chunk's two bytes in a record of 8 chunks.
fn chunk_factors(record: u32, chunk: u32) -> u32 {
  if (BITS == 6u) { return half_at(record + 192u + 2u * chunk); }
  let at = record + 4u + chunk % 4u;
  let first = vec2u(byte_at(at), byte_at(at + 4u));
  let rest = (vec2u(byte_at(at + 8u)) >> vec2u(0, 4)) & vec2u(15);
  let pair = select(first & vec2u(63), rest | ((first >> vec2u(6)) << vec2u(4)), chunk >= 4u);
  return pair.x | (pair.y << 8u);
}

// A thread for each chunk. Where two chunks share a word of scales, the first writes it.
@compute @workgroup_size(64)
fn repack(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= piece.count) { return; }
  let record = id.x / RECORD_CHUNKS * RECORD_BYTES;
  let chunk = id.x % RECORD_CHUNKS;
  let at = piece.first + id.x;

  var words = array<vec4u, 2>();
  var high = vec2u();
  /* unroll */ for (var pair = 0u; pair < 4u; pair++) {
    let quads = vec2u(quad_of(record, chunk, 2u * pair), quad_of(record, chunk, 2u * pair + 1u));
    let bytes = vec2u(even_bytes(quads), even_bytes(quads >> vec2u(8)));
    let above = (bytes >> vec2u(4)) & vec2u(0x03030303u);
    if (BITS == 8u) {
      words[pair / 2u][2u * (pair % 2u)] = quads.x;
      words[pair / 2u][2u * (pair % 2u) + 1u] = quads.y;
    } else {
      words[0][pair] = (bytes.x & 0x0f0f0f0fu) | ((bytes.y & 0x0f0f0f0fu) << 4u);
    }
    if (BITS == 5u) { high.x |= (above.x | (above.y << 1u)) << (2u * pair); }
    if (BITS == 6u) { high[pair / 2u] |= (above.x | (above.y << 2u)) << (4u * (pair % 2u)); }
  }
  if (BITS == 8u) { values[2u * at + 1u] = words[1]; }
  values[at * (1u + BITS / 8u)] = words[0];
  if (BITS == 5u) { extra[at] = high.x; }
  if (BITS == 6u) {
    extra[2u * at] = high.x;
    extra[2u * at + 1u] = high.y;
  }

  if (RECORD_CHUNKS == 8u) {
    if (chunk == 0u) { scales[at / 8u * 5u] = select(word_at(record), half_at(record + 208u), BITS == 6u); }
    if (chunk % 2u == 0u) {
      scales[at / 8u * 5u + 1u + chunk / 2u] = chunk_factors(record, chunk) | (chunk_factors(record, chunk + 1u) << 16u);
    }
  } else if (MINIMUM == 1u) {
    scales[at] = word_at(record);
  } else if (at % 2u == 0u) {
    scales[at / 2u] = half_at(record) | (half_at(record + RECORD_BYTES) << 16u);
  }
}
