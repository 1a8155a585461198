// Reads the heads of queries, keys and values, each after its norm and its rotation. Follows parameters.wgsl and
// cache.wgsl.
//
// They are in the views QUERIES, KEYS and VALUES. NORMED, NORMS_AT and EPSILONS have an entry for each. The first
// ROTATED quads of a query or key head are turned in pairs, which are neighbours if INTERLEAVED is 1. A share of a norm
// is NORM_TURNS quads.

const QUERY = 0u;
const KEY = 1u;
const VALUE = 2u;

@group(0) @binding(4) var<storage, read> queries: array<vec4f>;
@group(0) @binding(5) var<storage, read> keys: array<vec4f>;
@group(0) @binding(6) var<storage, read> values: array<vec4f>;
// The cosines [CONTEXT, ROTATED / 2], then the sines.
@group(0) @binding(7) var<storage, read> angles: array<vec4f>;

fn projected(kind: u32, row: u32, quad: u32) -> vec4f {
  if (kind == QUERY) { return queries[place_in(QUERIES, row, quad)]; }
  if (kind == KEY) { return keys[place_in(KEYS, row, quad)]; }
  return values[place_in(VALUES, row, quad)];
}

// A head's squares are added up in so many shares, which several threads can take.
const NORM_SHARES = 16u;

fn share_of_squares(kind: u32, row: u32, head: u32, share: u32) -> f32 {
  var squares = 0.0;
  /* unroll */ for (var turn = 0u; turn < NORM_TURNS; turn++) {
    let vector = turn * NORM_SHARES + share;
    let quad = projected(kind, row, head * VECTORS + min(vector, VECTORS - 1u));
    squares += select(0.0, dot(quad, quad), vector < VECTORS);
  }
  return squares;
}

fn weighted(kind: u32, row: u32, head: u32, vector: u32) -> vec4f {
  let quad = projected(kind, row, head * VECTORS + vector);
  if (NORMS_AT[kind] == NOWHERE) { return quad; }
  return quad * parameters[NORMS_AT[kind] + vector];
}

// `squares` is the sum of the head's squares, if it has a norm.
fn head_quad(kind: u32, row: u32, head: u32, vector: u32, position: u32, squares: f32) -> vec4f {
  let norm = select(1.0, inverseSqrt(squares / f32(SIZE) + EPSILONS[kind]), NORMED[kind] == 1u);
  let own = weighted(kind, row, head, vector) * norm;
  if (kind == VALUE || vector >= ROTATED) { return own; }
  let half = max(ROTATED / 2u, 1u);
  let at = position * half + select(vector % half, vector / 2u, INTERLEAVED == 1u);
  let c = angles[at];
  let s = angles[CONTEXT * half + at];
  if (INTERLEAVED == 1u) {
    let later = vector % 2u == 1u;
    return own * select(c.xxyy, c.zzww, later) + own.yxwz * vec4f(-1, 1, -1, 1) * select(s.xxyy, s.zzww, later);
  }
  return own * c + weighted(kind, row, head, (vector + half) % (2u * half)) * norm * select(s, -s, vector < half);
}

// Stores one quad of a row's key head; or, for a `quad` past that head, of its value head.
fn store_fresh(row: u32, slot: u32, position: u32, kv_head: u32, quad: u32, squares: f32) {
  let at = page_start(slot, position / PAGE, kv_head) + position % PAGE * VECTORS + quad % VECTORS;
  if (quad < VECTORS) {
    store(at, head_quad(KEY, row, kv_head, quad, position, squares));
  } else {
    store(at + TO_VALUE, head_quad(VALUE, row, kv_head, quad - VECTORS, position, squares));
  }
}
