// The gated delta rule, as `DeltaRule` in operations.py defines it. Follows rows.wgsl and finish.wgsl.
//
// A head's state is a matrix [KEY_QUADS * 4, VALUE_QUADS * 4], whose columns do not affect each other. A workgroup
// keeps COLUMNS quads of them in registers while it goes through all of one slot's rows. LANES threads share each such
// quad, and each has TURNS quads of its rows.
// Constants besides: HEADS, KEY_HEADS, CYCLED, LOG_RATE, RATE_AT, DECAY_BIAS_AT; the views SOURCE, DECAYS and STRENGTHS.

@group(0) @binding(7) var<storage, read> source: array<vec4f>;
@group(0) @binding(4) var<storage, read> decays: array<vec4f>;
@group(0) @binding(5) var<storage, read> strengths: array<vec4f>;
@group(0) @binding(9) var<storage, read_write> state: array<vec4f>; // [slots, HEADS, KEY_QUADS * 4, VALUE_QUADS]

// A lane's share of k S, of q S, and of the products k k, q q and q k.
struct Shares { by_key: vec4f, by_query: vec4f, products: vec4f }
// Rows take turns between two sets, which saves a second barrier.
var<workgroup> shares: array<Shares, 2u * LANES * COLUMNS>;

fn softplus(x: f32) -> f32 {
  let small = exp(-abs(x));
  // log(1 + small) loses most of its digits as `small` nears 0.
  return max(x, 0) + select(log(1 + small), small * (1 - small * (0.5 - small / 3)), small < 0.03);
}

@compute @workgroup_size(LANES * COLUMNS)
fn delta_rule(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let first = row_at(group.x);
  if (first.earlier > 0u) { return; }
  let head = group.y;
  let key_head = select(head / (HEADS / KEY_HEADS), head % KEY_HEADS, CYCLED == 1u);
  let lane = thread / COLUMNS;
  let column = group.z * COLUMNS + thread % COLUMNS;
  let start = ((first.slot % MAX_SLOTS * HEADS + head) * KEY_QUADS + lane * TURNS) * 4u * VALUE_QUADS + column;
  var held = array<mat4x4f, TURNS>();
  /* unroll */ for (var turn = 0u; turn < TURNS; turn++) {
    let at = start + 4u * turn * VALUE_QUADS;
    if (first.position > 0u) {
      held[turn] = mat4x4f(state[at], state[at + VALUE_QUADS], state[at + 2u * VALUE_QUADS], state[at + 3u * VALUE_QUADS]);
    }
  }
  let rate = select(parameter(RATE_AT, head), -exp(parameter(RATE_AT, head)), LOG_RATE == 1u);

  for (var row = group.x; row <= group.x + first.later; row++) {
    let value = source[place_in(SOURCE, row, 2u * KEY_HEADS * KEY_QUADS + head * VALUE_QUADS + column)];
    let decay = exp(rate * softplus(decays[place_in(DECAYS, row, head / 4u)][head % 4u] + parameter(DECAY_BIAS_AT, head)));
    let strength = sigmoid(strengths[place_in(STRENGTHS, row, head / 4u)])[head % 4u];
    var key = array<vec4f, TURNS>();
    var own = Shares();
    /* unroll */ for (var turn = 0u; turn < TURNS; turn++) {
      let quad = key_head * KEY_QUADS + lane * TURNS + turn;
      let query = source[place_in(SOURCE, row, quad)];
      key[turn] = source[place_in(SOURCE, row, KEY_HEADS * KEY_QUADS + quad)];
      own.by_key = accumulate(held[turn], key[turn], own.by_key);
      own.by_query = accumulate(held[turn], query, own.by_query);
      own.products += vec4f(dot(key[turn], key[turn]), dot(query, query), dot(query, key[turn]), 0);
    }
    let base = row % 2u * LANES * COLUMNS;
    shares[base + thread] = own;
    workgroupBarrier();
    var all = Shares();
    for (var each = 0u; each < LANES; each++) {
      let one = shares[base + each * COLUMNS + thread % COLUMNS];
      all = Shares(all.by_key + one.by_key, all.by_query + one.by_query, all.products + one.products);
    }

    // What brings the key, and the query, to length 1.
    let units = inverseSqrt(all.products.xy + 1e-6);
    // The state gains the key times this.
    let change = (value - decay * units.x * all.by_key) * (strength * units.x);
    /* unroll */ for (var turn = 0u; turn < TURNS; turn++) {
      let k = key[turn];
      held[turn] = held[turn] * decay + mat4x4f(k.x * change, k.y * change, k.z * change, k.w * change);
    }
    if (lane == 0u) {
      let recalled = (decay * all.by_query + all.products.z * change) * (units.y * inverseSqrt(f32(4u * KEY_QUADS)));
      finish(row, head * VALUE_QUADS + column, recalled);
    }
  }
  /* unroll */ for (var turn = 0u; turn < TURNS; turn++) {
    /* unroll */ for (var line = 0u; line < 4u; line++) { state[start + (4u * turn + line) * VALUE_QUADS] = held[turn][line]; }
  }
}
