// Attention over a paged cache. `attend` takes a workgroup for each row, each GROUP query heads that share a key
// head, and each page in use, and reads the page once for all those heads. `merge` joins the pages' results.
// Constants: HEADS, KV_HEADS, GROUP (at most 7), SIZE (32, 64 or 128), PAGE (64), PAGES (the most in a slot), SCALE,
// INTERLEAVED, and NORMED with EPSILON for a norm on each head of the queries and keys.

const THREADS = 4u * PAGE;
const VECTORS = SIZE / 4u;
// How many vectors of the page's keys, and of its values, each thread holds.
const HELD = VECTORS / 4u;
const PARTS = THREADS / VECTORS;
const ALL_HEADS = HEADS + 2u * KV_HEADS;
const LOWEST = -1e30;

@group(0) @binding(0) var<uniform> rows: Rows;
// For each row, head and page: the weighted sum of its values; its highest score and the sum of its weights.
@group(0) @binding(1) var<storage, read_write> page_columns: array<f32>;
@group(0) @binding(1) var<storage, read> page_values: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> page_weights: array<vec2f>;
@group(0) @binding(3) var<storage, read> projected: array<vec4f>;          // [rows, ALL_HEADS, SIZE]
@group(0) @binding(3) var<storage, read_write> attended: array<vec4f>;     // [rows, HEADS * SIZE], interleaved
@group(0) @binding(4) var<storage, read> cosines: array<vec4<Stored>>;     // [positions, SIZE / 2]
@group(0) @binding(5) var<storage, read> sines: array<vec4<Stored>>;
@group(0) @binding(6) var<storage, read> head_norms: array<vec4<Stored>>;  // [query and key, SIZE]
@group(0) @binding(7) var<storage, read> tables: array<u32>;               // [slots, PAGES]
@group(0) @binding(8) var<storage, read_write> pool: array<vec4<Stored>>;  // [pages, key and value, KV_HEADS, PAGE, SIZE]

var<workgroup> queries: array<vec4f, GROUP * VECTORS>;
// Holds each head's quarters of scores, and later two sets of shares of a head's output.
var<workgroup> shares: array<f32, 8u * THREADS>;
var<workgroup> scores: array<f32, GROUP * PAGE>;
var<workgroup> weights: array<f32, GROUP * PAGE>;
var<workgroup> peaks: array<f32, GROUP * 8u>;

// What a head's norm divides by, inverted; 1 where there is no such norm.
fn inverse_rms(row: u32, head: u32) -> f32 {
  if (NORMED == 0u) { return 1; }
  var squares = vec4f();
  for (var vector = 0u; vector < VECTORS; vector++) {
    let values = projected[(row * ALL_HEADS + head) * VECTORS + vector];
    squares += values * values;
  }
  return inverseSqrt(dot(squares, vec4f(1)) / f32(SIZE) + EPSILON);
}

fn weighted(row: u32, head: u32, vector: u32) -> vec4f {
  let values = projected[(row * ALL_HEADS + head) * VECTORS + vector];
  if (NORMED == 0u) { return values; }
  return values * vec4f(head_norms[u32(head >= HEADS) * VECTORS + vector]);
}

// One vector of a query or key head, after its norm, turned by the angles of `position`.
fn rotated(row: u32, head: u32, vector: u32, position: u32) -> vec4f {
  let half = VECTORS / 2u;
  let norm = inverse_rms(row, head);
  let own = weighted(row, head, vector) * norm;
  let at = position * half + select(vector % half, vector / 2u, INTERLEAVED == 1u);
  let c = vec4f(cosines[at]);
  let s = vec4f(sines[at]);
  if (INTERLEAVED == 1u) {
    let later = vector % 2u == 1u;
    return own * select(c.xxyy, c.zzww, later) + own.yxwz * vec4f(-1, 1, -1, 1) * select(s.xxyy, s.zzww, later);
  }
  return own * c + weighted(row, head, (vector + half) % VECTORS) * norm * select(s, -s, vector < half);
}

@compute @workgroup_size(THREADS)
fn attend(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = group.x;
  let last = rows[row].position;
  let start = group.z * PAGE;
  if (start > last) { return; }
  let first_head = group.y * GROUP;
  let kv_head = first_head / (HEADS / KV_HEADS);
  let keys = (2u * tables[rows[row].slot * PAGES + group.z] * KV_HEADS + kv_head) * PAGE * VECTORS;
  let values = keys + KV_HEADS * PAGE * VECTORS;
  let part = thread / VECTORS;

  // The positions that this very step adds to the page. Workgroups that share them store the same values.
  let fresh = max(start, last - rows[row].earlier);
  let fresh_count = max(min(last + 1u, start + PAGE), fresh) - fresh;
  for (var task = part; task < GROUP + 2u * fresh_count; task += PARTS) {
    let vector = thread % VECTORS;
    let position = fresh + (task - GROUP) / 2u;
    let source = row - (last - position);
    let at = (position - start) * VECTORS + vector;
    if (task < GROUP) {
      queries[task * VECTORS + vector] = rotated(row, first_head + task, vector, last) * SCALE;
    } else if ((task - GROUP) % 2u == 0u) {
      pool[keys + at] = vec4<Stored>(rotated(source, HEADS + kv_head, vector, position));
    } else {
      pool[values + at] = vec4<Stored>(projected[(source * ALL_HEADS + HEADS + KV_HEADS + kv_head) * VECTORS + vector]);
    }
  }
  storageBarrier();
  workgroupBarrier();

  // Four threads share a key. A thread takes one column of every PARTS-th value. Nothing past the last position
  // is read, since what an earlier owner left there may not even be finite.
  var key: array<vec4f, HELD>;
  var value: array<vec4f, HELD>;
  for (var i = 0u; i < HELD; i++) {
    key[i] = vec4f(pool[keys + min(thread / 4u, last - start) * VECTORS + 4u * i + thread % 4u]);
    value[i] = vec4f(pool[values + min(i * PARTS + part, last - start) * VECTORS + thread % VECTORS]);
  }
  for (var head = 0u; head < GROUP; head++) {
    var sum = 0.0;
    for (var i = 0u; i < HELD; i++) { sum += dot(key[i], queries[head * VECTORS + 4u * i + thread % 4u]); }
    shares[head * THREADS + thread] = sum;
  }
  workgroupBarrier();
  for (var at = thread; at < GROUP * PAGE; at += THREADS) {
    let score = shares[4u * at] + shares[4u * at + 1u] + shares[4u * at + 2u] + shares[4u * at + 3u];
    scores[at] = select(LOWEST, score, start + at % PAGE <= last);
  }
  workgroupBarrier();
  if (thread < GROUP * 8u) {
    var peak = LOWEST;
    for (var i = 0u; i < PAGE / 8u; i++) { peak = max(peak, scores[thread * (PAGE / 8u) + i]); }
    peaks[thread] = peak;
  }
  workgroupBarrier();
  for (var at = thread; at < GROUP * PAGE; at += THREADS) { weights[at] = weight(scores[at], peak_of(at / PAGE)); }
  workgroupBarrier();

  for (var head = 0u; head < GROUP; head++) {
    // Without an initialiser, Chromium on SwiftShader keeps the last turn's value.
    var sum = vec4f();
    for (var i = 0u; i < HELD; i++) { sum += value[i] * weights[head * PAGE + i * PARTS + part]; }
    // Taking turns between two sets saves a second barrier.
    let base = head % 2u * 4u * THREADS;
    for (var i = 0u; i < 4u; i++) { shares[base + i * THREADS + thread] = sum[i]; }
    workgroupBarrier();
    if (thread < SIZE) {
      var column = 0.0;
      for (var i = 0u; i < PARTS; i++) { column += shares[base + part * THREADS + i * VECTORS + thread % VECTORS]; }
      page_columns[((row * HEADS + first_head + head) * PAGES + group.z) * SIZE + thread % VECTORS * 4u + part] = column;
    }
  }
  if (thread >= THREADS - GROUP) {
    let head = THREADS - 1u - thread;
    var sum = 0.0;
    for (var i = 0u; i < PAGE; i++) { sum += weights[head * PAGE + i]; }
    page_weights[(row * HEADS + first_head + head) * PAGES + group.z] = vec2f(peak_of(head), sum);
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

// Joins eight of `merged`. Their weights do not wait for each other, as they would in a chain of `joined`.
fn gathered(first: u32, stride: u32) -> Merged {
  var all = Merged(vec4f(), LOWEST, 0);
  for (var i = 0u; i < 8u; i++) { all.peak = max(all.peak, merged[first + stride * i].peak); }
  for (var i = 0u; i < 8u; i++) {
    let one = merged[first + stride * i];
    let share = weight(one.peak, all.peak);
    all.values += one.values * share;
    all.sum += one.sum * share;
  }
  return all;
}

fn of_page(first: u32, page: u32, vector: u32) -> Merged {
  let at = first + min(page, PAGES - 1u);
  return Merged(page_values[at * VECTORS + vector], page_weights[at].x, page_weights[at].y);
}

// A workgroup for each row, each head and each four vectors of it, with 64 threads to a vector.
@compute @workgroup_size(256)
fn merge(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let vector = 4u * group.z + thread % 4u;
  let first = (group.x * HEADS + group.y) * PAGES;
  let pages = rows[group.x].position / PAGE + 1u;
  // Loaded before it is known to be in use, so that the two loads do not wait for each other.
  var own = of_page(first, thread / 4u, vector);
  if (thread / 4u >= pages) { own = Merged(vec4f(), LOWEST, 0); }
  for (var page = thread / 4u + 64u; page < pages; page += 64u) { own = joined(own, of_page(first, page, vector)); }
  merged[thread] = own;
  workgroupBarrier();
  if (pages > 8u) {
    if (thread < 32u) { merged[thread] = gathered(thread, 32u); }
    workgroupBarrier();
  }
  if (thread < 4u) {
    let all = gathered(thread, 4u);
    attended[group.x * HEADS * VECTORS + interleaved(group.y * VECTORS + vector, HEADS * SIZE)] = all.values / all.sum;
  }
}
