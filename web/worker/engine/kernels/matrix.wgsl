// [ROWS, INPUTS] times a matrix [OUTPUTS, INPUTS], with the operations around it folded in. Follows quantised.wgsl
// or dense.wgsl. Each weight is read and unpacked once for all the rows.
//
// A quad is four neighbouring outputs. A team of LANES threads shares QUADS quads, each lane taking every LANES-th
// chunk of 32 inputs, and a workgroup has TEAMS teams. ROUND and PARTS shape the adding up of the lanes.
// Further constants: EPSILON; and FIRST and WIDTH, the outputs' place in a row of `output`.
//
// A norm takes no dispatch of its own. Whatever writes the residual stream also writes it times the next norm's
// weights, and each quad's sum of squares. The product with that is then divided by the root mean square.

const CHUNKS = INPUTS / 32u;
const THREADS = LANES * TEAMS;
const GROUP_QUADS = QUADS * TEAMS;
const SQUARE_LANES = THREADS / ROWS / 4u * 4u;
// An odd length, so that neighbouring lanes write to different banks.
const LANE_LENGTH = (ROUND * TEAMS) | 1u;

@group(0) @binding(3) var<storage, read> input: array<vec4f>;              // [rows, INPUTS], interleaved
@group(0) @binding(4) var<storage, read> input_squares: array<vec4f>;      // [rows, INPUTS / 4]
@group(0) @binding(4) var<storage, read_write> output_squares: array<f32>; // [rows, OUTPUTS / 4]
@group(0) @binding(5) var<storage, read_write> output: array<vec4f>;       // [rows, WIDTH]
@group(0) @binding(5) var<storage, read_write> logits: array<Stored>;      // [rows, WIDTH]
@group(0) @binding(6) var<storage, read> bias: array<vec4<Stored>>;        // [OUTPUTS]
@group(0) @binding(6) var<storage, read> next_norm: array<vec4<Stored>>;   // [OUTPUTS]
@group(0) @binding(7) var<storage, read_write> stream: array<vec4f>;       // [rows, OUTPUTS]

var<workgroup> by_lane: array<vec4f, LANES * LANE_LENGTH>;                 // [LANES, ROUND, TEAMS]
var<workgroup> by_part: array<vec4f, ROWS * GROUP_QUADS * PARTS>;          // [ROWS, QUADS, TEAMS, PARTS]
var<workgroup> squares_by_lane: array<f32, ROWS * SQUARE_LANES>;

// The same chunk of a quad's four outputs.
alias Tile = array<Chunk, 4>;
// [ROWS, QUADS]
alias Sums = array<vec4f, ROWS * QUADS>;

fn load_tile(first: u32, last: u32, chunk: u32) -> Tile {
  let outputs = min(first + vec4u(0, 1, 2, 3), vec4u(last));
  return Tile(
    load_chunk(outputs.x, chunk), load_chunk(outputs.y, chunk), load_chunk(outputs.z, chunk), load_chunk(outputs.w, chunk));
}

fn unpack_tile(tile: Tile, at: u32) -> mat4x4f {
  return mat4x4f(unpack_quad(tile[0], at), unpack_quad(tile[1], at), unpack_quad(tile[2], at), unpack_quad(tile[3], at));
}

// This lane's share of the products. With `paired`, the matrix is two stacked, and the workgroup takes the same
// quads of each: the first's as its first half.
fn multiply(thread: u32, group: vec3u, paired: bool) -> Sums {
  let distinct = select(GROUP_QUADS, max(GROUP_QUADS / 2u, 1u), paired);
  let last = select(OUTPUTS, 2u * OUTPUTS, paired) - 1u;
  var sums = Sums();
  for (var chunk = thread % LANES; chunk < CHUNKS; chunk += LANES) {
    var tiles = array<Tile, QUADS>();
    for (var quad = 0u; quad < QUADS; quad++) {
      let own = quad * TEAMS + thread / LANES;
      tiles[quad] = load_tile(own / distinct * OUTPUTS + 4u * (group.y * distinct + own % distinct), last, chunk);
    }
    // Eight inputs at a time.
    for (var pair = 0u; pair < 4u; pair++) {
      for (var quad = 0u; quad < QUADS; quad++) {
        let tile = tiles[quad];
        let low = unpack_tile(tile, 2u * pair);
        let high = unpack_tile(tile, 2u * pair + 1u);
        let scales = vec4f(
          scale_of(tile[0], 2u * pair), scale_of(tile[1], 2u * pair), scale_of(tile[2], 2u * pair), scale_of(tile[3], 2u * pair));
        for (var row = 0u; row < ROWS; row++) {
          let at = ((group.x * ROWS + row) * 8u + 2u * pair) * CHUNKS + chunk;
          sums[row * QUADS + quad] += scales * (input[at] * low + input[at + CHUNKS] * high);
        }
      }
    }
  }
  return sums;
}

// Adds the lanes up into `by_part`, ROUND sums at a time: all at once would not fit in workgroup memory.
fn reduce_lanes(thread: u32, sums: Sums) {
  for (var round = 0u; round < ROWS * QUADS / ROUND; round++) {
    for (var index = 0u; index < ROUND; index++) {
      by_lane[thread % LANES * LANE_LENGTH + index * TEAMS + thread / LANES] = sums[round * ROUND + index];
    }
    workgroupBarrier();
    if (thread < ROUND * TEAMS * PARTS) {
      var sum = vec4f();
      for (var lane = thread % PARTS; lane < LANES; lane += PARTS) { sum += by_lane[lane * LANE_LENGTH + thread / PARTS]; }
      by_part[round * ROUND * TEAMS * PARTS + thread] = sum;
    }
    workgroupBarrier();
  }
}

// After `reduce_lanes`: a row's products with one of the workgroup's quads.
fn product(row: u32, quad: u32) -> vec4f {
  var sum = vec4f();
  for (var part = 0u; part < PARTS; part++) { sum += by_part[(row * GROUP_QUADS + quad) * PARTS + part]; }
  return sum;
}

// Multiplies, and leaves what `product` and `inverse_rms` need.
fn multiply_normed(thread: u32, group: vec3u, paired: bool) {
  let start = (group.x * ROWS + min(thread / SQUARE_LANES, ROWS - 1u)) * (INPUTS / 16u);
  let lane = thread % SQUARE_LANES;
  // The first load comes during the product. For one row it is often the only one.
  let first = input_squares[start + min(lane, INPUTS / 16u - 1u)];
  let sums = multiply(thread, group, paired);
  var squares = select(vec4f(), first, lane < INPUTS / 16u);
  for (var at = lane + SQUARE_LANES; at < INPUTS / 16u; at += SQUARE_LANES) { squares += input_squares[start + at]; }
  if (thread < ROWS * SQUARE_LANES) { squares_by_lane[thread] = dot(squares, vec4f(1)); }
  reduce_lanes(thread, sums);
}

fn inverse_rms(row: u32) -> f32 {
  var sums = vec4f();
  for (var lane = 0u; lane < SQUARE_LANES; lane += 4u) {
    let at = row * SQUARE_LANES + lane;
    sums += vec4f(squares_by_lane[at], squares_by_lane[at + 1u], squares_by_lane[at + 2u], squares_by_lane[at + 3u]);
  }
  return inverseSqrt(dot(sums, vec4f(1)) / f32(INPUTS) + EPSILON);
}

// The quad of a row that a thread finishes, if it is `wanted`: counted in the workgroup, and in the whole step.
struct Task { wanted: bool, own_row: u32, own_quad: u32, row: u32, quad: u32 }

fn task_of(thread: u32, group: vec3u, quads: u32) -> Task {
  let row = min(thread / quads, ROWS - 1u);
  let quad = group.y * quads + thread % quads;
  let wanted = thread < ROWS * quads && 4u * quad < OUTPUTS;
  return Task(wanted, row, thread % quads, group.x * ROWS + row, select(0u, quad, wanted));
}

// In the entry points, what the finishing thread needs is loaded first, so that it comes during the product.

// Norm, then the queries, keys and values, with their bias.
@compute @workgroup_size(THREADS)
fn project(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let task = task_of(thread, group, GROUP_QUADS);
  let added = bias[task.quad];
  multiply_normed(thread, group, false);
  if (task.wanted) {
    let projected = product(task.own_row, task.own_quad) * inverse_rms(task.own_row);
    output[(task.row * WIDTH + FIRST) / 4u + task.quad] = projected + vec4f(added);
  }
}

// A block's output, added to the stream.
@compute @workgroup_size(THREADS)
fn add(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let task = task_of(thread, group, GROUP_QUADS);
  let start = task.row * (OUTPUTS / 4u);
  var before = vec4f();
  if (task.wanted) { before = stream[start + task.quad]; }
  let norm = next_norm[task.quad];
  reduce_lanes(thread, multiply(thread, group, false));
  if (task.wanted) {
    let sum = before + product(task.own_row, task.own_quad);
    stream[start + task.quad] = sum;
    output[start + interleaved(task.quad, OUTPUTS)] = sum * vec4f(norm);
    output_squares[start + task.quad] = dot(sum, sum);
  }
}

// Norm, then SiLU of the gate, times up. The matrix is the gate's, with up's stacked under it.
@compute @workgroup_size(THREADS)
fn gate(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let task = task_of(thread, group, max(GROUP_QUADS / 2u, 1u));
  multiply_normed(thread, group, true);
  if (task.wanted) {
    let norm = inverse_rms(task.own_row);
    let gated = product(task.own_row, task.own_quad) * norm;
    let up = product(task.own_row, task.own_quad + GROUP_QUADS / 2u) * norm;
    output[task.row * (OUTPUTS / 4u) + interleaved(task.quad, OUTPUTS)] = gated / (1 + exp(min(-gated, vec4f(80)))) * up;
  }
}

// Norm, then the logits. A vocabulary need not be a multiple of four.
@compute @workgroup_size(THREADS)
fn head(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let task = task_of(thread, group, GROUP_QUADS);
  multiply_normed(thread, group, false);
  if (task.wanted) {
    let values = product(task.own_row, task.own_quad) * inverse_rms(task.own_row);
    for (var index = 0u; index < 4u; index++) {
      let token = 4u * task.quad + index;
      if (token < OUTPUTS) { logits[task.row * WIDTH + FIRST + token] = Stored(values[index]); }
    }
  }
}
