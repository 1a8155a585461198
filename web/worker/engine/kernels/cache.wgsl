// One layer's KV cache: [pages, key and value, KV_HEADS, PAGE, SIZE], in float16 if HALF is 1.
//
// With no WINDOW, `tables` gives each slot's pages, of which there are up to PAGES. With one, each slot has a ring of
// PAGES pages of its own, and its positions go round that.

const VECTORS = SIZE / 4u;
const LOWEST = -1e30;
// From a key to its value.
const TO_VALUE = KV_HEADS * PAGE * VECTORS;

@group(0) @binding(8) var<storage, read> tables: array<u32>;
@group(0) @binding(9) var<storage, read_write> pool: array<vec2u>;

// The first quad of a head's keys in one of a slot's pages.
fn page_start(slot: u32, page: u32, kv_head: u32) -> u32 {
  var held = slot % MAX_SLOTS * PAGES + page % PAGES;
  if (WINDOW == 0u) { held = tables[slot * PAGES + page]; }
  return (2u * held * KV_HEADS + kv_head) * PAGE * VECTORS;
}

// The oldest position that a query sees.
fn oldest_seen(position: u32) -> u32 { return select(0u, max(position + 1u, WINDOW) - WINDOW, WINDOW > 0u); }

fn cached(at: u32) -> vec4f {
  if (HALF == 0u) { return bitcast<vec4f>(vec4u(pool[2u * at], pool[2u * at + 1u])); }
  let halves = pool[at];
  return vec4f(unpack2x16float(halves.x), unpack2x16float(halves.y));
}

fn store(at: u32, quad: vec4f) {
  if (HALF == 0u) {
    pool[2u * at] = bitcast<vec2u>(quad.xy);
    pool[2u * at + 1u] = bitcast<vec2u>(quad.zw);
  } else {
    // Some GPUs pack by cutting bits off, so the rounding is done here.
    let bits = bitcast<vec4u>(clamp(quad, vec4f(-65504), vec4f(65504)));
    let fitting = bitcast<vec4f>((bits + 0xfffu + ((bits >> vec4u(13)) & vec4u(1))) & vec4u(0xffffe000u));
    pool[at] = vec2u(pack2x16float(fitting.xy), pack2x16float(fitting.zw));
  }
}

// A score's weight in a softmax whose highest score is `peak`.
fn weight(score: f32, peak: f32) -> f32 { return exp(max(score - peak, -80)); }
