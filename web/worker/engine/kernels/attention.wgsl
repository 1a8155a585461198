// Attention for one new token. `attend` takes a workgroup for each key head and each tile of positions in use,
// and reads the tile once for all the query heads that share it. `merge` joins the tiles.
// Constants: HEADS, KV_HEADS, SIZE (32, 64 or 128), CAPACITY, TILE (64), SCALE, INTERLEAVED.

const THREADS = 4u * TILE;
const GROUP = HEADS / KV_HEADS;
const VECTORS = SIZE / 4u;
// How many vectors of the tile's keys, and of its values, each thread holds.
const HELD = VECTORS / 4u;
const PARTS = THREADS / VECTORS;
const TILES = (CAPACITY + TILE - 1u) / TILE;
const LOWEST = -1e30;

@group(0) @binding(0) var<storage, read> total: array<u32>;
// For each head and tile: the weighted sum of its values; its highest score and the sum of its weights.
@group(0) @binding(1) var<storage, read_write> tile_columns: array<f32>;
@group(0) @binding(1) var<storage, read> tile_values: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> tile_weights: array<vec2f>;
@group(0) @binding(3) var<storage, read> projected: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> attended: array<vec4f>;
@group(0) @binding(4) var<storage, read> cosines: array<vec4<Stored>>;
@group(0) @binding(5) var<storage, read> sines: array<vec4<Stored>>;
@group(0) @binding(6) var<storage, read_write> keys: array<vec4<Stored>>;
@group(0) @binding(7) var<storage, read_write> values: array<vec4<Stored>>;

var<workgroup> queries: array<vec4f, GROUP * VECTORS>;
// Holds each head's quarters of scores, and later two sets of shares of a head's output.
var<workgroup> shares: array<f32, max(GROUP, 8u) * THREADS>;
var<workgroup> scores: array<f32, GROUP * TILE>;
var<workgroup> weights: array<f32, GROUP * TILE>;
var<workgroup> peaks: array<f32, GROUP * 8u>;

// One vector of a head of `projected`, turned by the angles of `position`.
fn rotated(head: u32, vector: u32, position: u32) -> vec4f {
  let half = VECTORS / 2u;
  let own = projected[head * VECTORS + vector];
  let at = position * half + select(vector % half, vector / 2u, INTERLEAVED == 1u);
  let c = vec4f(cosines[at]);
  let s = vec4f(sines[at]);
  if (INTERLEAVED == 1u) {
    let later = vector % 2u == 1u;
    return own * select(c.xxyy, c.zzww, later) + own.yxwz * vec4f(-1, 1, -1, 1) * select(s.xxyy, s.zzww, later);
  }
  return own * c + projected[head * VECTORS + (vector + half) % VECTORS] * select(s, -s, vector < half);
}

@compute @workgroup_size(THREADS)
fn attend(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let last = total[0] - 1u;
  let kv_head = group.x;
  let start = group.y * TILE;
  let cache = kv_head * CAPACITY * VECTORS;

  for (var at = thread; at < (GROUP + 2u) * VECTORS; at += THREADS) {
    let head = at / VECTORS;
    let vector = at % VECTORS;
    if (head < GROUP) {
      queries[at] = rotated(kv_head * GROUP + head, vector, last) * SCALE;
    } else if (last < start + TILE && head == GROUP) {
      keys[cache + last * VECTORS + vector] = vec4<Stored>(rotated(HEADS + kv_head, vector, last));
    } else if (last < start + TILE) {
      values[cache + last * VECTORS + vector] = vec4<Stored>(projected[(HEADS + KV_HEADS + kv_head) * VECTORS + vector]);
    }
  }
  storageBarrier();
  workgroupBarrier();

  // Four threads share a key. A thread takes one column of every PARTS-th value.
  var key: array<vec4f, HELD>;
  var value: array<vec4f, HELD>;
  let part = thread / VECTORS;
  for (var i = 0u; i < HELD; i++) {
    key[i] = vec4f(keys[cache + min(start + thread / 4u, last) * VECTORS + 4u * i + thread % 4u]);
    value[i] = vec4f(values[cache + min(start + i * PARTS + part, last) * VECTORS + thread % VECTORS]);
  }
  for (var head = 0u; head < GROUP; head++) {
    var sum = 0.0;
    for (var i = 0u; i < HELD; i++) { sum += dot(key[i], queries[head * VECTORS + 4u * i + thread % 4u]); }
    shares[head * THREADS + thread] = sum;
  }
  workgroupBarrier();
  for (var at = thread; at < GROUP * TILE; at += THREADS) {
    let score = shares[4u * at] + shares[4u * at + 1u] + shares[4u * at + 2u] + shares[4u * at + 3u];
    scores[at] = select(LOWEST, score, start + at % TILE <= last);
  }
  workgroupBarrier();
  if (thread < GROUP * 8u) {
    var peak = LOWEST;
    for (var i = 0u; i < TILE / 8u; i++) { peak = max(peak, scores[thread * (TILE / 8u) + i]); }
    peaks[thread] = peak;
  }
  workgroupBarrier();
  for (var at = thread; at < GROUP * TILE; at += THREADS) { weights[at] = weight(scores[at], peak_of(at / TILE)); }
  workgroupBarrier();

  for (var head = 0u; head < GROUP; head++) {
    // Without an initialiser, Chromium on SwiftShader keeps the last turn's value.
    var sum = vec4f();
    for (var i = 0u; i < HELD; i++) { sum += value[i] * weights[head * TILE + i * PARTS + part]; }
    // Taking turns between two sets saves a second barrier.
    let base = head % 2u * 4u * THREADS;
    for (var i = 0u; i < 4u; i++) { shares[base + i * THREADS + thread] = sum[i]; }
    workgroupBarrier();
    if (thread < SIZE) {
      var column = 0.0;
      for (var i = 0u; i < PARTS; i++) { column += shares[base + part * THREADS + i * VECTORS + thread % VECTORS]; }
      tile_columns[((kv_head * GROUP + head) * TILES + group.y) * SIZE + thread % VECTORS * 4u + part] = column;
    }
  }
  if (thread >= THREADS - GROUP) {
    let head = THREADS - 1u - thread;
    var sum = 0.0;
    for (var i = 0u; i < TILE; i++) { sum += weights[head * TILE + i]; }
    tile_weights[(kv_head * GROUP + head) * TILES + group.y] = vec2f(peak_of(head), sum);
  }
}

fn peak_of(head: u32) -> f32 {
  var peak = LOWEST;
  for (var i = 0u; i < 8u; i++) { peak = max(peak, peaks[head * 8u + i]); }
  return peak;
}

fn weight(score: f32, peak: f32) -> f32 { return exp(max(score - peak, -80)); }

struct Merged { values: vec4f, peak: f32, sum: f32 }
var<workgroup> merged: array<Merged, 256>;

fn joined(a: Merged, b: Merged) -> Merged {
  let peak = max(a.peak, b.peak);
  let shares = vec2f(weight(a.peak, peak), weight(b.peak, peak));
  return Merged(a.values * shares.x + b.values * shares.y, peak, a.sum * shares.x + b.sum * shares.y);
}

// A workgroup for each head and each four vectors of it, with 64 threads to a vector.
@compute @workgroup_size(256)
fn merge(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let vector = 4u * group.y + thread % 4u;
  var own = Merged(vec4f(), LOWEST, 0);
  for (var tile = thread / 4u; tile * TILE < total[0]; tile += 64u) {
    let at = group.x * TILES + tile;
    own = joined(own, Merged(tile_values[at * VECTORS + vector], tile_weights[at].x, tile_weights[at].y));
  }
  merged[thread] = own;
  workgroupBarrier();
  if (thread < 32u) {
    for (var i = 1u; i < 8u; i++) { own = joined(own, merged[thread + 32u * i]); }
    merged[thread] = own;
  }
  workgroupBarrier();
  if (thread < 4u) {
    for (var i = 1u; i < 8u; i++) { own = joined(own, merged[thread + 4u * i]); }
    attended[interleaved(group.x * SIZE + 4u * vector, HEADS * SIZE) / 4u] = own.values / own.sum;
  }
}
