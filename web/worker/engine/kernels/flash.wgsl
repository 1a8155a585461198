// A chunk's attention, a page at a time, with a running softmax. Follows finish.wgsl and cache.wgsl.
//
// A workgroup takes ROWS queries of one of the HEADS heads, and OWN_VECTORS quads of their output. Its threads are a
// grid of DOWN by 16. Each has EACH queries (a multiple of 4), four keys of the page, and COLUMNS quads of the output.
// Values pass through workgroup memory STAGE at a time.

const THREADS = 16u * DOWN;
const ROWS = DOWN * EACH;

@group(0) @binding(15) var<uniform> rows: Rows;
@group(0) @binding(7) var<storage, read> source: array<vec4f>; // [rows, HEADS, SIZE], from prepare.wgsl

// Eight quads of each key [8, PAGE]; later, the weights [ROWS, 16].
var<workgroup> of_keys: array<vec4f, max(8u * PAGE, 16u * ROWS)>;
// Eight quads of each query [ROWS, 8]; then a number from each thread for each query; then values [STAGE, OWN_VECTORS].
var<workgroup> staged: array<vec4f, max(8u * ROWS, STAGE * OWN_VECTORS)>;

// For each of a thread's queries, one number for each of its keys.
alias Scores = array<vec4f, EACH>;
// For each of a thread's queries, one number.
alias Numbers = array<vec4f, EACH / 4u>;

// The thread's first key is at `across`, and its others lie 16 apart. Each line is turned by its quad, so that the
// eight threads which write a key use different banks.
fn key_place(quad: u32, across: u32) -> u32 { return quad * PAGE + (across + quad) % PAGE; }

// `seen` is the first and the last place in the page that any of the queries sees. Nothing else is read, since what an
// earlier owner left there may not even be finite.
fn scores_of(thread: u32, first_query: u32, start: u32, seen: vec2u) -> Scores {
  var scores = Scores();
  for (var first = 0u; first < VECTORS; first += 8u) {
    workgroupBarrier();
    let quad = min(first + thread % 8u, VECTORS - 1u);
    // The count of turns is a constant, so that all of a thread's loads can be in flight at once.
    for (var first_key = 0u; first_key < PAGE; first_key += THREADS / 8u) {
      let key = first_key + thread / 8u;
      of_keys[key_place(thread % 8u, key % 4u * 16u + key / 4u)] = cached(start + clamp(key, seen.x, seen.y) * VECTORS + quad);
    }
    for (var task = 0u; task < 8u * ROWS; task += THREADS) {
      let query = source[first_query + (task + thread) / 8u * HEADS * VECTORS + quad];
      staged[task + thread] = select(vec4f(), query, first + thread % 8u < VECTORS);
    }
    workgroupBarrier();
    /* unroll */ for (var at = 0u; at < 8u; at++) {
      let across = thread % 16u;
      let four_keys = transpose(mat4x4f(
        of_keys[key_place(at, across)], of_keys[key_place(at, across + 16u)],
        of_keys[key_place(at, across + 32u)], of_keys[key_place(at, across + 48u)]));
      /* unroll */ for (var each = 0u; each < EACH; each++) {
        scores[each] = accumulate(four_keys, staged[(each * DOWN + thread / 16u) * 8u + at], scores[each]);
      }
    }
  }
  return scores;
}

// For each query, the highest of its 16 threads' numbers, or their sum.
fn combined(thread: u32, own: Numbers, highest: bool) -> Numbers {
  workgroupBarrier();
  /* unroll */ for (var four = 0u; four < FOURS; four++) { staged[four * THREADS + thread] = own[four]; }
  workgroupBarrier();
  var all = Numbers();
  /* unroll */ for (var four = 0u; four < FOURS; four++) {
    all[four] = vec4f(select(0.0, LOWEST, highest));
    for (var across = 0u; across < 16u; across++) {
      let one = staged[four * THREADS + thread / 16u * 16u + across];
      all[four] = select(all[four] + one, max(all[four], one), highest);
    }
  }
  return all;
}

@compute @workgroup_size(THREADS)
fn flash(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  // Later queries have more to read, so they start first.
  let first_row = (rows[0].later / ROWS - group.x) * ROWS;
  let first_position = rows[0].position + first_row;
  let last = min(first_position + ROWS - 1u, rows[0].position + rows[0].later);
  let oldest = oldest_seen(first_position);
  let first_vector = group.z * OWN_VECTORS;

  var totals = array<vec4f, EACH * COLUMNS>();
  var weight_sums = Numbers();
  var peaks = Numbers();
  /* unroll */ for (var four = 0u; four < FOURS; four++) { peaks[four] = vec4f(LOWEST); }
  for (var page = oldest / PAGE; page * PAGE <= last; page++) {
    let start = page_start(rows[0].slot, page, group.y / (HEADS / KV_HEADS));
    let seen = vec2u(max(oldest, page * PAGE), last) - page * PAGE;
    var scores = scores_of(thread, (first_row * HEADS + group.y) * VECTORS, start, seen);

    let key_positions = page * PAGE + 4u * (thread % 16u) + vec4u(0, 1, 2, 3);
    var highest = peaks;
    /* unroll */ for (var each = 0u; each < EACH; each++) {
      let position = first_position + each * DOWN + thread / 16u;
      let is_seen = (key_positions <= vec4u(position)) & (key_positions >= vec4u(oldest_seen(position)));
      scores[each] = select(vec4f(LOWEST), scores[each], is_seen);
      let pair = max(scores[each].xy, scores[each].zw);
      highest[each / 4u][each % 4u] = max(highest[each / 4u][each % 4u], max(pair.x, pair.y));
    }
    highest = combined(thread, highest, true);
    /* unroll */ for (var each = 0u; each < EACH; each++) {
      let peak = highest[each / 4u][each % 4u];
      let shrinking = weight(peaks[each / 4u][each % 4u], peak);
      let weights = exp(max(scores[each] - peak, vec4f(-80)));
      of_keys[each * THREADS + thread] = weights;
      weight_sums[each / 4u][each % 4u] = weight_sums[each / 4u][each % 4u] * shrinking + dot(weights, vec4f(1));
      /* unroll */ for (var column = 0u; column < COLUMNS; column++) { totals[each * COLUMNS + column] *= shrinking; }
    }
    peaks = highest;

    for (var first = 0u; first < PAGE; first += STAGE) {
      workgroupBarrier();
      for (var first_task = 0u; first_task < STAGE * OWN_VECTORS; first_task += THREADS) {
        let task = min(first_task + thread, STAGE * OWN_VECTORS - 1u);
        let key = clamp(first + task / OWN_VECTORS, seen.x, seen.y);
        staged[task] = cached(start + TO_VALUE + key * VECTORS + first_vector + task % OWN_VECTORS);
      }
      workgroupBarrier();
      for (var key = 0u; key < STAGE; key += 4u) {
        /* unroll */ for (var column = 0u; column < COLUMNS; column++) {
          let at = key * OWN_VECTORS + min(16u * column + thread % 16u, OWN_VECTORS - 1u);
          let four_values = mat4x4f(staged[at], staged[at + OWN_VECTORS], staged[at + 2u * OWN_VECTORS], staged[at + 3u * OWN_VECTORS]);
          /* unroll */ for (var each = 0u; each < EACH; each++) {
            let weights = of_keys[each * THREADS + thread / 16u * 16u + (first + key) / 4u];
            totals[each * COLUMNS + column] = accumulate(four_values, weights, totals[each * COLUMNS + column]);
          }
        }
      }
    }
  }

  weight_sums = combined(thread, weight_sums, false);
  /* unroll */ for (var each = 0u; each < EACH; each++) {
    /* unroll */ for (var column = 0u; column < COLUMNS; column++) {
      let vector = 16u * column + thread % 16u;
      if (vector < OWN_VECTORS) {
        let attended = totals[each * COLUMNS + column] / weight_sums[each / 4u][each % 4u];
        finish(first_row + each * DOWN + thread / 16u, group.y * VECTORS + first_vector + vector, attended);
      }
    }
  }
}
