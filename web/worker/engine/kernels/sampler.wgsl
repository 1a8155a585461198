// Temperature, top-k and top-p over each row of logits, by the rules of native/sampler.py, with no sort.
//
// A token's depth is (peak - logit) / temperature, and its weight is exp(-depth). Its key is its depth in
// 20 bits. A histogram of the upper ten, then one of the lower ten within a single bin, finds the deepest key
// that top-k or top-p keeps. Sums are integers, or are taken in a fixed order, so a seed repeats exactly.
// Constants: VOCABULARY; STRIDE, the length of a row of logits; and HALF, which is true if the logits are float16.

struct Block { peak: f32, token: u32, broken: u32, mass: f32 }
// `rest` is what is left of the goal on reaching `index`.
struct Found { index: u32, rest: f32 }

const THREADS = 256u;
const BINS = 1024u;
const BLOCKS = (VOCABULARY + BINS - 1u) / BINS;
const KEYS = BINS * BINS;
// Tokens deeper than this are never picked: each is 1e14 times less likely than the first.
const MAX_DEPTH = 32.0;
const KEY_DEPTH = MAX_DEPTH / f32(KEYS);
// A bin's mass is counted in these parts of the weight at its top.
const UNIT = 4096.0;
const LOWEST = -3e38;
// Where each histogram starts.
const COUNTS = 0u;
const MASSES = BINS;
const FINE_K = 2u * BINS;
const FINE_P = 3u * BINS;

@group(0) @binding(0) var<uniform> rows: Rows;
@group(0) @binding(1) var<storage, read> logits: array<u32>;                      // [rows, STRIDE]
@group(0) @binding(2) var<storage, read_write> blocks: array<Block>;              // [rows, BLOCKS]
@group(0) @binding(3) var<storage, read_write> histograms: array<array<atomic<u32>, 4096>>;
// For each slot, the token to feed next. For each row, the token to report, which is -1 if the logits were not finite.
@group(0) @binding(4) var<storage, read_write> picked: array<i32>;
@group(0) @binding(5) var<storage, read_write> reported: array<i32>;
// A bit for each row that has a mask; then each row's mask, with a bit for each token that may be picked.
@group(0) @binding(6) var<storage, read> masks: array<u32>;

var<workgroup> bests: array<Block, THREADS>;
var<workgroup> sums: array<f32, THREADS>;
var<workgroup> rests: array<f32, BINS>;
var<workgroup> chosen: atomic<u32>;
var<workgroup> tallies: array<atomic<u32>, 2048>;

fn is_masked_out(row: u32, token: u32) -> bool {
  return extractBits(masks[0], row, 1u) == 1u
    && extractBits(masks[1u + row * ((VOCABULARY + 31u) / 32u) + token / 32u], token % 32u, 1u) == 0u;
}

// The logit, and 1 if it is NaN or +infinity. WGSL may assume that neither exists, so bits are compared.
fn logit_of(row: u32, token: u32) -> vec2f {
  if (token >= VOCABULARY || is_masked_out(row, token)) { return vec2f(LOWEST, 0); }
  let at = row * STRIDE + token;
  if (HALF) {
    let bits = (logits[at / 2u] >> (16u * (at % 2u))) & 0xffffu;
    if ((bits & 0x7c00u) == 0x7c00u) { return vec2f(LOWEST, f32(bits != 0xfc00u)); }
    return vec2f(unpack2x16float(bits).x, 0);
  }
  let bits = logits[at];
  if ((bits & 0x7f800000u) == 0x7f800000u) { return vec2f(LOWEST, f32(bits != 0xff800000u)); }
  return vec2f(bitcast<f32>(bits), 0);
}

fn key_of(row: u32, token: u32, peak: f32) -> u32 {
  let gap = peak - logit_of(row, token).x;
  if (gap >= MAX_DEPTH * rows[row].temperature) { return KEYS; }
  return u32(gap / rows[row].temperature / KEY_DEPTH);
}

fn weight_of(key: u32) -> f32 { return exp(-f32(key) * KEY_DEPTH); }

fn better(a: Block, b: Block) -> Block {
  let second = b.peak > a.peak || (b.peak == a.peak && b.token < a.token);
  return Block(max(a.peak, b.peak), select(a.token, b.token, second), a.broken | b.broken, 0);
}

fn best_of(thread: u32, own: Block) -> Block {
  bests[thread] = own;
  for (var span = THREADS / 2u; span > 0u; span /= 2u) {
    workgroupBarrier();
    if (thread < span) { bests[thread] = better(bests[thread], bests[thread + span]); }
  }
  return workgroupUniformLoad(&bests[0]);
}

fn best_overall(row: u32, thread: u32) -> Block {
  var own = Block(LOWEST, 0u, 0u, 0);
  for (var block = thread; block < BLOCKS; block += THREADS) {
    let at = row * BLOCKS + block;
    own = better(own, Block(blocks[at].peak, blocks[at].token, blocks[at].broken, 0));
  }
  return best_of(thread, own);
}

// Each thread holds four of 1,024 values, in order. Returns the sum before this thread's, and the sum of all.
fn scan(thread: u32, values: vec4f) -> vec2f {
  workgroupBarrier();
  sums[thread] = dot(values, vec4f(1));
  for (var span = 1u; span < THREADS; span *= 2u) {
    workgroupBarrier();
    let earlier = select(0.0, sums[max(thread, span) - span], thread >= span);
    workgroupBarrier();
    sums[thread] += earlier;
  }
  workgroupBarrier();
  return vec2f(select(0.0, sums[max(thread, 1u) - 1u], thread > 0u), sums[THREADS - 1u]);
}

// The value at which the running sum reaches `share` of the whole plus `amount`; the last, if it never does.
// Values of zero are never found.
fn find(thread: u32, values: vec4f, share: f32, amount: f32) -> Found {
  let scanned = scan(thread, values);
  if (thread == 0u) { atomicStore(&chosen, 0u); }
  workgroupBarrier();
  var rest = max(share * scanned.y + amount, 1e-30) - scanned.x;
  var last = 0u;
  for (var i = 0u; i < 4u; i++) {
    rests[4u * thread + i] = rest;
    if (rest > 0 && values[i] > 0) { last = 4u * thread + i; }
    rest -= values[i];
  }
  if (last > 0u) { atomicMax(&chosen, last); }
  workgroupBarrier();
  let index = atomicLoad(&chosen);
  return Found(index, rests[index]);
}

fn bins(row: u32, start: u32, thread: u32) -> vec4f {
  var values: vec4f;
  for (var i = 0u; i < 4u; i++) { values[i] = f32(atomicLoad(&histograms[row][start + 4u * thread + i])); }
  return values;
}

// The masses of the keys in `bin`, from their counts at `start`, down to the key `deepest`.
fn fine_masses(row: u32, start: u32, thread: u32, bin: u32, deepest: u32) -> vec4f {
  let keys = bin * BINS + 4u * thread + vec4u(0, 1, 2, 3);
  return select(vec4f(0), bins(row, start, thread) * exp(-vec4f(keys) * KEY_DEPTH), keys <= vec4u(deepest));
}

fn bin_of_k(row: u32, thread: u32) -> Found { return find(thread, bins(row, COUNTS, thread), 0, f32(rows[row].top_k)); }

fn key_of_k(row: u32, thread: u32) -> u32 {
  if (rows[row].top_k == 0u) { return KEYS - 1u; }
  let bin = bin_of_k(row, thread);
  return bin.index * BINS + find(thread, bins(row, FINE_K, thread), 0, bin.rest).index;
}

fn bin_of_p(row: u32, thread: u32, deepest: u32) -> Found {
  let indices = 4u * thread + vec4u(0, 1, 2, 3);
  var masses = bins(row, MASSES, thread) / UNIT * exp(-vec4f(indices * BINS) * KEY_DEPTH);
  if (rows[row].top_k > 0u) {
    let edge = vec4u(deepest / BINS);
    let kept = scan(thread, fine_masses(row, FINE_K, thread, edge.x, deepest)).y;
    masses = select(select(masses, vec4f(kept), indices == edge), vec4f(0), indices > edge);
  }
  return find(thread, masses, rows[row].top_p, 0);
}

fn deepest_key(row: u32, thread: u32) -> u32 {
  let deepest = key_of_k(row, thread);
  if (rows[row].top_p >= 1) { return deepest; }
  let bin = bin_of_p(row, thread, deepest);
  return bin.index * BINS + find(thread, fine_masses(row, FINE_P, thread, bin.index, deepest), 0, bin.rest).index;
}

fn count_within(row: u32, bin: u32, start: u32, first: u32, peak: f32) {
  for (var token = first; token < first + 4u; token++) {
    let key = key_of(row, token, peak);
    if (key / BINS == bin) { atomicAdd(&histograms[row][start + key % BINS], 1u); }
  }
}

fn kept_weights(row: u32, first: u32, peak: f32, deepest: u32) -> vec4f {
  var weights: vec4f;
  for (var i = 0u; i < 4u; i++) {
    let key = key_of(row, first + i, peak);
    weights[i] = select(0.0, weight_of(key), key <= deepest);
  }
  return weights;
}

// The entry points, in the order that they run. Each takes a workgroup for each row and, but for the last, each block
// of 1,024 tokens.

@compute @workgroup_size(THREADS)
fn peaks(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  let first = group.y * BINS + 4u * thread;
  for (var bin = first / 4u; bin < 4u * BINS; bin += BLOCKS * THREADS) { atomicStore(&histograms[row][bin], 0u); }
  var own = Block(LOWEST, 0u, 0u, 0);
  for (var token = first; token < first + 4u; token++) {
    let logit = logit_of(row, token);
    own = better(own, Block(logit.x, token, u32(logit.y), 0));
  }
  let best = best_of(thread, own);
  if (thread == 0u) { blocks[row * BLOCKS + group.y] = best; }
}

@compute @workgroup_size(THREADS)
fn coarse(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  if (rows[row].temperature == 0 || (rows[row].top_k == 0u && rows[row].top_p >= 1)) { return; }
  let first = group.y * BINS + 4u * thread;
  let peak = best_overall(row, thread).peak;
  for (var token = first; token < first + 4u; token++) {
    let key = key_of(row, token, peak);
    if (key < KEYS) {
      atomicAdd(&tallies[COUNTS + key / BINS], 1u);
      atomicAdd(&tallies[MASSES + key / BINS], u32(weight_of(key % BINS) * UNIT + 0.5));
    }
  }
  workgroupBarrier();
  for (var bin = thread; bin < 2u * BINS; bin += THREADS) {
    let tally = atomicLoad(&tallies[bin]);
    if (tally > 0u) { atomicAdd(&histograms[row][bin], tally); }
  }
}

@compute @workgroup_size(THREADS)
fn fine_k(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  if (rows[row].temperature == 0 || rows[row].top_k == 0u) { return; }
  let first = group.y * BINS + 4u * thread;
  let peak = best_overall(row, thread).peak;
  count_within(row, bin_of_k(row, thread).index, FINE_K, first, peak);
}

@compute @workgroup_size(THREADS)
fn fine_p(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  if (rows[row].temperature == 0 || rows[row].top_p >= 1) { return; }
  let first = group.y * BINS + 4u * thread;
  let peak = best_overall(row, thread).peak;
  count_within(row, bin_of_p(row, thread, key_of_k(row, thread)).index, FINE_P, first, peak);
}

@compute @workgroup_size(THREADS)
fn weigh(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  if (rows[row].temperature == 0) { return; }
  let first = group.y * BINS + 4u * thread;
  let peak = best_overall(row, thread).peak;
  let mass = scan(thread, kept_weights(row, first, peak, deepest_key(row, thread))).y;
  if (thread == 0u) { blocks[row * BLOCKS + group.y].mass = mass; }
}

@compute @workgroup_size(THREADS)
fn pick(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  let best = best_overall(row, thread);
  var token = best.token;
  if (rows[row].temperature > 0) {
    var masses: vec4f;
    for (var i = 0u; i < 4u; i++) {
      if (4u * thread + i < BLOCKS) { masses[i] = blocks[row * BLOCKS + 4u * thread + i].mass; }
    }
    let block = find(thread, masses, rows[row].random, 0);
    let weights = kept_weights(row, block.index * BINS + 4u * thread, best.peak, deepest_key(row, thread));
    token = block.index * BINS + find(thread, weights, 0, block.rest).index;
  }
  if (thread == 0u) {
    if (rows[row + 1u].earlier == 0u) { picked[rows[row].slot] = i32(token); }
    reported[row] = select(i32(token), -1, best.broken != 0u || best.peak == LOWEST);
  }
}
