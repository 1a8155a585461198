// Temperature, top-k and top-p over each row of logits, by the rules of native/sampler.py, with no sort.
//
// A token's depth is (peak - logit) / temperature, and its weight is exp(-depth). Its key is its depth in
// 20 bits. A histogram of the upper ten, then one of the lower ten within a single bin, finds the deepest key
// that top-k or top-p keeps. Sums are integers, or are taken in a fixed order, so a seed repeats exactly.
// Constants: VOCABULARY; STRIDE, the length of a row of logits; and HALF, which is true if the logits are float16.

struct Best { peak: f32, token: u32, broken: u32 }
// `deepest` is the deepest key that is kept, and `mass` the weight of the block's tokens down to there.
struct Block { best: Best, deepest: u32, mass: f32 }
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

var<workgroup> highest: atomic<u32>;
// Holds a token with its bits flipped, so that it starts as the last of all.
var<workgroup> earliest: atomic<u32>;
var<workgroup> any_broken: atomic<u32>;
var<workgroup> sums: array<f32, THREADS>;
var<workgroup> sums_by_part: array<f32, 16>;
var<workgroup> rests: array<f32, BINS>;
var<workgroup> chosen: atomic<u32>;
var<workgroup> tallies: array<atomic<u32>, 2048>;

// Four neighbouring tokens. `broken` says that one's logit is NaN or +infinity.
struct Logits { values: vec4f, broken: bool }

// There is no branch here, so that no load waits for another. WGSL may assume that all floats are finite, so bits are
// compared.
fn logits_from(row: u32, first: u32) -> Logits {
  let tokens = first + vec4u(0, 1, 2, 3);
  let at = row * STRIDE + min(tokens, vec4u(VOCABULARY - 1u));
  let word = at >> vec4u(u32(HALF));
  var bits = vec4u(logits[word.x], logits[word.y], logits[word.z], logits[word.w]);
  var values = bitcast<vec4f>(bits);
  if (HALF) {
    bits = (bits >> (16u * (at % 2u))) & vec4u(0xffffu);
    values = vec4f(unpack2x16float(bits.x).x, unpack2x16float(bits.y).x, unpack2x16float(bits.z).x, unpack2x16float(bits.w).x);
  }
  const EXPONENT = vec4u(select(0x7f800000u, 0x7c00u, HALF));
  const MINUS_INFINITY = vec4u(select(0xff800000u, 0xfc00u, HALF));
  let mask = masks[1u + row * ((VOCABULARY + 31u) / 32u) + first / 32u] | (extractBits(masks[0], row, 1u) - 1u);
  let allowed = (tokens < vec4u(VOCABULARY)) & (((vec4u(mask) >> (tokens % 32u)) & vec4u(1)) == vec4u(1));
  let finite = (bits & EXPONENT) != EXPONENT;
  return Logits(select(vec4f(LOWEST), values, allowed & finite), any(allowed & !finite & (bits != MINUS_INFINITY)));
}

fn keys_of(row: u32, own: Logits, peak: f32) -> vec4u {
  let gaps = peak - own.values;
  let most = vec4f(MAX_DEPTH * rows[row].temperature);
  return select(vec4u(min(gaps, most) / rows[row].temperature / KEY_DEPTH), vec4u(KEYS), gaps >= most);
}

fn weights_of(keys: vec4u) -> vec4f { return exp(-vec4f(keys) * KEY_DEPTH); }

fn kept_weights(keys: vec4u, deepest: u32) -> vec4f { return select(vec4f(), weights_of(keys), keys <= vec4u(deepest)); }

fn better(a: Best, b: Best) -> Best {
  let second = b.peak > a.peak || (b.peak == a.peak && b.token < a.token);
  return Best(max(a.peak, b.peak), select(a.token, b.token, second), a.broken | b.broken);
}

// The highest of the threads' values. With these bits flipped, integers are in the order of the floats.
fn highest_of(value: f32) -> f32 {
  let bits = bitcast<u32>(value);
  atomicMax(&highest, select(bits | 0x80000000u, ~bits, bits >= 0x80000000u));
  workgroupBarrier();
  let found = atomicLoad(&highest);
  return bitcast<f32>(select(~found, found & 0x7fffffffu, found >= 0x80000000u));
}

fn best_of(own: Best) -> Best {
  let peak = highest_of(own.peak);
  if (own.peak == peak) { atomicMax(&earliest, ~own.token); }
  if (own.broken != 0u) { atomicStore(&any_broken, 1u); }
  workgroupBarrier();
  return Best(peak, ~atomicLoad(&earliest), atomicLoad(&any_broken));
}

// The best of this thread's share of a row's blocks.
fn best_block(row: u32, thread: u32) -> Best {
  var own = Best(LOWEST, 0u, 0u);
  for (var block = thread; block < BLOCKS; block += THREADS) { own = better(own, blocks[row * BLOCKS + block].best); }
  return own;
}

// Each thread holds four of 1,024 values, in order. Returns the sum before this thread's, and the sum of all.
fn scan(thread: u32, values: vec4f) -> vec2f {
  workgroupBarrier();
  sums[thread % 16u * 16u + thread / 16u] = dot(values, vec4f(1));
  workgroupBarrier();
  // Sixteen threads each take a part of sixteen neighbouring sums, which lie in a column.
  if (thread < 16u) {
    var part = array<f32, 16>();
    /* unroll */ for (var index = 0u; index < 16u; index++) { part[index] = sums[16u * index + thread]; }
    var before = 0.0;
    /* unroll */ for (var index = 0u; index < 16u; index++) {
      sums[16u * index + thread] = before;
      before += part[index];
    }
    sums_by_part[thread] = before;
  }
  workgroupBarrier();
  var scanned = vec2f();
  /* unroll */ for (var part = 0u; part < 16u; part++) {
    if (part == thread / 16u) { scanned.x = scanned.y; }
    scanned.y += sums_by_part[part];
  }
  return scanned + vec2f(sums[thread % 16u * 16u + thread / 16u], 0);
}

// The value at which the running sum reaches `share` of the whole plus `amount`; the last, if it never does.
// Values of zero are never found.
fn find(thread: u32, values: vec4f, share: f32, amount: f32) -> Found {
  let scanned = scan(thread, values);
  if (thread == 0u) { atomicStore(&chosen, 0u); }
  workgroupBarrier();
  var rest = max(share * scanned.y + amount, 1e-30) - scanned.x;
  var last = 0u;
  /* unroll */ for (var i = 0u; i < 4u; i++) {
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
  /* unroll */ for (var i = 0u; i < 4u; i++) { values[i] = f32(atomicLoad(&histograms[row][start + 4u * thread + i])); }
  return values;
}

// The masses of the keys in `bin`, from their counts at `start`, down to the key `deepest`.
fn fine_masses(row: u32, start: u32, thread: u32, bin: u32, deepest: u32) -> vec4f {
  let keys = bin * BINS + 4u * thread + vec4u(0, 1, 2, 3);
  return bins(row, start, thread) * kept_weights(keys, deepest);
}

fn bin_of_k(row: u32, thread: u32) -> Found { return find(thread, bins(row, COUNTS, thread), 0, f32(rows[row].top_k)); }

fn key_of_k(row: u32, thread: u32) -> u32 {
  if (rows[row].top_k == 0u) { return KEYS - 1u; }
  let bin = bin_of_k(row, thread);
  return bin.index * BINS + find(thread, bins(row, FINE_K, thread), 0, bin.rest).index;
}

fn bin_of_p(row: u32, thread: u32, deepest: u32) -> Found {
  let indices = 4u * thread + vec4u(0, 1, 2, 3);
  var masses = bins(row, MASSES, thread) / UNIT * weights_of(indices * BINS);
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

fn count_within(row: u32, keys: vec4u, bin: u32, start: u32) {
  /* unroll */ for (var i = 0u; i < 4u; i++) {
    if (keys[i] / BINS == bin) { atomicAdd(&histograms[row][start + keys[i] % BINS], 1u); }
  }
}

// The keys of this thread's four tokens.
fn own_keys(thread: u32, group: vec3u) -> vec4u {
  let own = logits_from(group.x, group.y * BINS + 4u * thread);
  return keys_of(group.x, own, highest_of(best_block(group.x, thread).peak));
}

// The entry points, in the order that they run. Each takes a workgroup for each row and, but for the last, each block
// of 1,024 tokens.

@compute @workgroup_size(THREADS)
fn peaks(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  let first = group.y * BINS + 4u * thread;
  let found = logits_from(row, first);
  for (var bin = first / 4u; bin < 4u * BINS; bin += BLOCKS * THREADS) { atomicStore(&histograms[row][bin], 0u); }
  var own = Best(LOWEST, 0u, u32(found.broken));
  /* unroll */ for (var i = 0u; i < 4u; i++) { own = better(own, Best(found.values[i], first + i, 0u)); }
  let best = best_of(own);
  if (thread == 0u) { blocks[row * BLOCKS + group.y].best = best; }
}

@compute @workgroup_size(THREADS)
fn coarse(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  if (rows[row].temperature == 0 || (rows[row].top_k == 0u && rows[row].top_p >= 1)) { return; }
  let keys = own_keys(thread, group);
  let masses = vec4u(weights_of(keys % BINS) * UNIT + 0.5);
  /* unroll */ for (var i = 0u; i < 4u; i++) {
    if (keys[i] < KEYS) {
      if (rows[row].top_k > 0u) { atomicAdd(&tallies[COUNTS + keys[i] / BINS], 1u); }
      atomicAdd(&tallies[MASSES + keys[i] / BINS], masses[i]);
    }
  }
  workgroupBarrier();
  /* unroll */ for (var turn = 0u; turn < 8u; turn++) {
    let tally = atomicLoad(&tallies[turn * THREADS + thread]);
    if (tally > 0u) { atomicAdd(&histograms[row][turn * THREADS + thread], tally); }
  }
}

@compute @workgroup_size(THREADS)
fn fine_k(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  if (rows[row].temperature == 0 || rows[row].top_k == 0u) { return; }
  count_within(row, own_keys(thread, group), bin_of_k(row, thread).index, FINE_K);
}

@compute @workgroup_size(THREADS)
fn fine_p(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  if (rows[row].temperature == 0 || rows[row].top_p >= 1) { return; }
  count_within(row, own_keys(thread, group), bin_of_p(row, thread, key_of_k(row, thread)).index, FINE_P);
}

@compute @workgroup_size(THREADS)
fn weigh(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  if (rows[row].temperature == 0) { return; }
  let keys = own_keys(thread, group);
  let deepest = deepest_key(row, thread);
  let mass = scan(thread, kept_weights(keys, deepest)).y;
  if (thread == 0u) {
    blocks[row * BLOCKS + group.y].deepest = deepest;
    blocks[row * BLOCKS + group.y].mass = mass;
  }
}

@compute @workgroup_size(THREADS)
fn pick(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  let deepest = blocks[row * BLOCKS].deepest;
  var masses: vec4f;
  /* unroll */ for (var i = 0u; i < 4u; i++) {
    masses[i] = select(0.0, blocks[row * BLOCKS + min(4u * thread + i, BLOCKS - 1u)].mass, 4u * thread + i < BLOCKS);
  }
  let best = best_of(best_block(row, thread));
  var token = best.token;
  if (rows[row].temperature > 0) {
    let block = find(thread, masses, rows[row].random, 0);
    let keys = keys_of(row, logits_from(row, block.index * BINS + 4u * thread), best.peak);
    token = block.index * BINS + find(thread, kept_weights(keys, deepest), 0, block.rest).index;
  }
  if (thread == 0u) {
    if (rows[row + 1u].earlier == 0u) { picked[rows[row].slot] = i32(token); }
    reported[row] = select(i32(token), -1, best.broken != 0u || best.peak == LOWEST);
  }
}
