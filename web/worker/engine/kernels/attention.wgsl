// A step's attention. Follows heads.wgsl, and merge.wgsl joins its results.
//
// There is a workgroup for each row, each GROUP query heads (at most 7) that share a key head, and each of up to SPLITS
// shares of the positions. It takes these in spans of SPAN, which is a page or a part of one. It reads each span once
// for all those heads, in SLICES slices of SLICE quads.
// With STORES, it first puts this step's keys and values into the cache. Further constants: HEADS and SCALE.

const THREADS = 256u;
// So many threads share a key.
const KEY_LANES = THREADS / SPAN;
// How many quads of a slice's keys, and of its values, each thread holds.
const HELD = SLICE / KEY_LANES;
const PARTS = THREADS / SLICE;

@group(0) @binding(15) var<uniform> rows: Rows;
// [rows, HEADS, SPLITS, SIZE + 4]: the weighted sum of the values, then the highest score and the sum of the weights.
@group(0) @binding(0) var<storage, read_write> partials: array<f32>;

var<workgroup> own_queries: array<vec4f, GROUP * VECTORS>;
// Holds the shares of each head's norm; then each head's shares of scores; and at the end two sets of shares of a
// head's output.
var<workgroup> shares: array<f32, 8u * THREADS>;
var<workgroup> scores: array<f32, GROUP * SPAN>;
var<workgroup> weights: array<f32, GROUP * SPAN>;
// For each head, the highest score so far in each eighth of a span.
var<workgroup> peaks: array<f32, GROUP * 8u>;

alias Held = array<vec4f, HELD>;

fn peak_of(head: u32) -> f32 {
  var peak = LOWEST;
  for (var i = 0u; i < 8u; i++) { peak = max(peak, peaks[head * 8u + i]); }
  return peak;
}

fn squares_of(head: u32) -> f32 {
  if (all(NORMED == vec3u())) { return 1; }
  var squares = 0.0;
  /* unroll */ for (var share = 0u; share < 16u; share++) { squares += shares[head * NORM_SHARES + share]; }
  return squares;
}

// In these two, `seen` is the first and the last place in the span that the query sees. Nothing else is read, since
// what an earlier owner left there may not even be finite.

fn load_keys(thread: u32, start: u32, seen: vec2u, slice: u32) -> Held {
  var held = Held();
  let at = start + clamp(thread / KEY_LANES, seen.x, seen.y) * VECTORS + slice * SLICE + thread % KEY_LANES;
  for (var i = 0u; i < HELD; i++) { held[i] = cached(at + KEY_LANES * i); }
  return held;
}

// A thread takes one quad of every PARTS-th value.
fn load_values(thread: u32, start: u32, seen: vec2u, slice: u32) -> Held {
  var held = Held();
  let at = start + TO_VALUE + slice * SLICE + thread % SLICE;
  for (var i = 0u; i < HELD; i++) { held[i] = cached(at + clamp(i * PARTS + thread / SLICE, seen.x, seen.y) * VECTORS); }
  return held;
}

// From `shares` to `weights` and `peaks`.
fn weigh_span(thread: u32, seen: vec2u) {
  workgroupBarrier();
  for (var at = thread; at < GROUP * SPAN; at += THREADS) {
    var score = shares[KEY_LANES * at];
    for (var lane = 1u; lane < KEY_LANES; lane++) { score += shares[KEY_LANES * at + lane]; }
    scores[at] = select(LOWEST, score, seen.x <= at % SPAN && at % SPAN <= seen.y);
  }
  workgroupBarrier();
  if (thread < GROUP * 8u) {
    var peak = peaks[thread];
    for (var i = 0u; i < SPAN / 8u; i++) { peak = max(peak, scores[thread * (SPAN / 8u) + i]); }
    peaks[thread] = peak;
  }
  workgroupBarrier();
  for (var at = thread; at < GROUP * SPAN; at += THREADS) { weights[at] = weight(scores[at], peak_of(at / SPAN)); }
  workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn attend(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = rows[group.x];
  let oldest = oldest_seen(row.position);
  let first_span = oldest / SPAN + group.z;
  if (first_span * SPAN > row.position) { return; }
  let first_head = group.y * GROUP;
  let kv_head = first_head / (HEADS / KV_HEADS);

  // The heads that are read here: the queries, then a key and a value for this row and each earlier one of its slot.
  let heads = GROUP + STORES * (row.earlier + 1u) * 2u;
  if (any(NORMED == vec3u(1))) {
    for (var task = thread; task < heads * NORM_SHARES; task += THREADS) {
      let head = task / NORM_SHARES;
      let fresh = head - GROUP;
      let which = select(vec3u(KEY + fresh % 2u, group.x - fresh / 2u, kv_head), vec3u(QUERY, group.x, first_head + head), head < GROUP);
      shares[task] = share_of_squares(which.x, which.y, which.z, task % NORM_SHARES);
    }
    workgroupBarrier();
  }
  // Workgroups that read the same fresh position each store it, with the same values.
  for (var task = thread; task < heads * VECTORS; task += THREADS) {
    let head = task / VECTORS;
    let back = (head - GROUP) / 2u;
    let position = row.position - back;
    if (head < GROUP) {
      own_queries[task] = head_quad(QUERY, group.x, first_head + head, task % VECTORS, row.position, squares_of(head)) * SCALE;
    } else if (position >= oldest && position / SPAN % SPLITS == first_span % SPLITS) {
      store_fresh(group.x - back, row.slot, position, kv_head, (task - GROUP * VECTORS) % (2u * VECTORS), squares_of(head));
    }
  }
  if (thread < GROUP * 8u) { peaks[thread] = LOWEST; }
  storageBarrier();
  workgroupBarrier();

  // The sums so far are weighted against the peaks so far, and shrink when a later span has a higher one.
  var totals = array<vec4f, GROUP * SLICES>();
  var known_peaks = array<f32, GROUP>();
  // The last threads each keep one head's peak, and its sum of weights.
  let summed_head = THREADS - 1u - thread;
  var summed = vec2f(LOWEST, 0);
  for (var span = first_span; span * SPAN <= row.position; span += SPLITS) {
    let start = page_start(row.slot, span * SPAN / PAGE, kv_head) + span * SPAN % PAGE * VECTORS;
    let seen = vec2u(max(oldest, span * SPAN), row.position) - span * SPAN;
    var key = load_keys(thread, start, seen, 0u);
    var value = load_values(thread, start, seen, 0u);
    var sums = array<f32, GROUP>();
    /* unroll */ for (var slice = 0u; slice < SLICES; slice++) {
      if (slice > 0u) { key = load_keys(thread, start, seen, slice); }
      /* unroll */ for (var head = 0u; head < GROUP; head++) {
        let at = head * VECTORS + slice * SLICE + thread % KEY_LANES;
        for (var i = 0u; i < HELD; i++) { sums[head] += dot(key[i], own_queries[at + KEY_LANES * i]); }
      }
    }
    /* unroll */ for (var head = 0u; head < GROUP; head++) { shares[head * THREADS + thread] = sums[head]; }
    weigh_span(thread, seen);

    var shrinking = array<f32, GROUP>();
    /* unroll */ for (var head = 0u; head < GROUP; head++) {
      let peak = peak_of(head);
      shrinking[head] = select(weight(known_peaks[head], peak), 0, span == first_span);
      known_peaks[head] = peak;
    }
    /* unroll */ for (var slice = 0u; slice < SLICES; slice++) {
      if (slice > 0u) { value = load_values(thread, start, seen, slice); }
      /* unroll */ for (var head = 0u; head < GROUP; head++) {
        var total = totals[head * SLICES + slice] * shrinking[head];
        for (var i = 0u; i < HELD; i++) { total += value[i] * weights[head * SPAN + i * PARTS + thread / SLICE]; }
        totals[head * SLICES + slice] = total;
      }
    }
    if (summed_head < GROUP) {
      let peak = peak_of(summed_head);
      summed = vec2f(peak, summed.y * weight(summed.x, peak));
      for (var i = 0u; i < SPAN; i++) { summed.y += weights[summed_head * SPAN + i]; }
    }
  }

  let first_result = ((group.x * HEADS + first_head) * SPLITS + group.z) * (SIZE + 4u);
  if (summed_head < GROUP) {
    partials[first_result + summed_head * SPLITS * (SIZE + 4u) + SIZE] = summed.x;
    partials[first_result + summed_head * SPLITS * (SIZE + 4u) + SIZE + 1u] = summed.y;
  }
  /* unroll */ for (var head = 0u; head < GROUP; head++) {
    /* unroll */ for (var slice = 0u; slice < SLICES; slice++) {
      // Taking turns between two sets saves a second barrier.
      let base = (head * SLICES + slice) % 2u * 4u * THREADS;
      for (var i = 0u; i < 4u; i++) { shares[base + i * THREADS + thread] = totals[head * SLICES + slice][i]; }
      workgroupBarrier();
      for (var first = 0u; first < 4u * SLICE; first += THREADS) {
        let at = first + thread;
        if (at < 4u * SLICE) {
          var column = 0.0;
          for (var i = 0u; i < PARTS; i++) { column += shares[base + at / SLICE * THREADS + i * SLICE + at % SLICE]; }
          partials[first_result + head * SPLITS * (SIZE + 4u) + 4u * (slice * SLICE + at % SLICE) + at / SLICE] = column;
        }
      }
    }
  }
}
