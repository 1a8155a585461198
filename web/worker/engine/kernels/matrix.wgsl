// [ROWS, INPUTS] times a matrix [OUTPUTS, INPUTS], with the operations around it folded in. Follows quantised.wgsl
// or dense.wgsl. Each weight is read and unpacked once for all the rows.
//
// A quad is four neighbouring values. A team of LANES threads shares a quad of outputs, each lane taking every
// LANES-th chunk of 32 inputs, in TURNS turns; and a workgroup has TEAMS teams. The lanes are added up in PARTS parts
// of PART_LANES. A chunk is RUNS runs of RUN_QUADS quads, with a scale for each run. SHORT says that the kernel is
// short enough to unroll whole.
// Further constants: EPSILON; and FIRST and WIDTH, the outputs' place in a row of `output`.
//
// A norm takes no dispatch of its own. Whatever writes the residual stream also writes it times the next norm's
// weights, and each quad's sum of squares. The product with that is then divided by the root mean square. For each
// row, SQUARE_QUADS quads of threads add up those squares, in SQUARE_TURNS turns.

const CHUNKS = INPUTS / 32u;
const THREADS = LANES * TEAMS;
const SQUARE_LANES = 4u * SQUARE_QUADS;
// An odd length, so that neighbouring lanes write to different banks.
const LANE_LENGTH = (ROWS * TEAMS) | 1u;

// The sizes are fixed so that bounds are checked against constants. No buffer may be smaller than its array.
@group(0) @binding(3) var<storage, read> input: array<vec4f, MAX_ROWS * INPUTS / 4u>; // [rows, INPUTS], interleaved
@group(0) @binding(4) var<storage, read> input_squares: array<vec4f, MAX_ROWS * INPUTS / 16u>; // [rows, INPUTS / 4]
@group(0) @binding(4) var<storage, read_write> output_squares: array<f32, MAX_ROWS * OUTPUTS / 4u>; // [rows, OUTPUTS / 4]
@group(0) @binding(5) var<storage, read_write> output: array<vec4f, MAX_ROWS * WIDTH / 4u>; // [rows, WIDTH]
@group(0) @binding(5) var<storage, read_write> logits: array<Stored, MAX_ROWS * WIDTH>; // [rows, WIDTH]
@group(0) @binding(6) var<storage, read> bias: array<vec4<Stored>, OUTPUTS / 4u>; // [OUTPUTS]
@group(0) @binding(6) var<storage, read> next_norm: array<vec4<Stored>, OUTPUTS / 4u>; // [OUTPUTS]
@group(0) @binding(7) var<storage, read_write> stream: array<vec4f, MAX_ROWS * OUTPUTS / 4u>; // [rows, OUTPUTS]

var<workgroup> by_lane: array<vec4f, LANES * LANE_LENGTH>; // [LANES, ROWS, TEAMS]
var<workgroup> by_part: array<vec4f, ROWS * TEAMS * PARTS>; // [ROWS, TEAMS, PARTS]
var<workgroup> squares_by_lane: array<f32, ROWS * SQUARE_LANES>;

// The same chunk of a quad's four outputs.
alias Tile = array<Chunk, 4>;
alias Sums = array<vec4f, ROWS>;

fn load_tile(first: u32, chunk: u32) -> Tile {
  let outputs = min(first + vec4u(0, 1, 2, 3), vec4u(MATRIX_OUTPUTS - 1u));
  return Tile(
    load_chunk(outputs.x, chunk), load_chunk(outputs.y, chunk), load_chunk(outputs.z, chunk), load_chunk(outputs.w, chunk));
}

// A column for each of four inputs.
fn unpack_tile(tile: Tile, at: u32) -> mat4x4f {
  return transpose(
    mat4x4f(unpack_quad(tile[0], at), unpack_quad(tile[1], at), unpack_quad(tile[2], at), unpack_quad(tile[3], at)));
}

fn scales_of(tile: Tile, at: u32) -> vec4f {
  return vec4f(scale_of(tile[0], at), scale_of(tile[1], at), scale_of(tile[2], at), scale_of(tile[3], at));
}

// weights * values + sum, in no more operations than there are weights.
fn accumulate(weights: mat4x4f, values: vec4f, sum: vec4f) -> vec4f {
  return fma(weights[0], values.xxxx, fma(weights[1], values.yyyy, fma(weights[2], values.zzzz, fma(weights[3], values.wwww, sum))));
}

// This lane's share of the products. With `paired`, the matrix is two stacked, and the workgroup takes the same
// quads of each: the first's as its first half.
fn multiply(thread: u32, group: vec3u, paired: bool) -> Sums {
  let distinct = select(TEAMS, max(TEAMS / 2u, 1u), paired);
  let team = thread / LANES;
  let first = team / distinct * OUTPUTS + 4u * (group.y * distinct + team % distinct);
  var sums = Sums();
  /* unroll if SHORT */ for (var turn = 0u; turn < TURNS; turn++) {
    // A lane with no chunk left takes the last again, and counts it for nothing.
    let chunk = min(turn * LANES + thread % LANES, CHUNKS - 1u);
    let counted = f32(turn * LANES + thread % LANES < CHUNKS);
    let tile = load_tile(first, chunk);
    /* unroll */ for (var run = 0u; run < RUNS; run++) {
      var unscaled = Sums();
      /* unroll */ for (var step = 0u; step < RUN_QUADS; step++) {
        let weights = unpack_tile(tile, RUN_QUADS * run + step);
        let place = interleaved(place_of(chunk, RUN_QUADS * run + step), INPUTS);
        /* unroll */ for (var row = 0u; row < ROWS; row++) {
          unscaled[row] = accumulate(weights, input[(group.x * ROWS + row) * (INPUTS / 4u) + place], unscaled[row]);
        }
      }
      let scale = counted * scales_of(tile, RUN_QUADS * run);
      /* unroll */ for (var row = 0u; row < ROWS; row++) { sums[row] = fma(unscaled[row], scale, sums[row]); }
    }
  }
  return sums;
}

// Adds the lanes up into `by_part`.
fn reduce_lanes(thread: u32, sums: Sums) {
  /* unroll */ for (var row = 0u; row < ROWS; row++) {
    by_lane[thread % LANES * LANE_LENGTH + row * TEAMS + thread / LANES] = sums[row];
  }
  workgroupBarrier();
  if (thread < ROWS * TEAMS * PARTS) {
    var sum = vec4f();
    /* unroll if SHORT */ for (var turn = 0u; turn < PART_LANES; turn++) {
      sum += by_lane[(turn * PARTS + thread % PARTS) * LANE_LENGTH + thread / PARTS];
    }
    by_part[thread] = sum;
  }
  workgroupBarrier();
}

// After `reduce_lanes`: a row's products with one of the workgroup's quads.
fn product(row: u32, quad: u32) -> vec4f {
  var sum = vec4f();
  /* unroll if SHORT */ for (var part = 0u; part < PARTS; part++) { sum += by_part[(row * TEAMS + quad) * PARTS + part]; }
  return sum;
}

// Multiplies, and leaves what `product` and `inverse_rms` need.
fn multiply_normed(thread: u32, group: vec3u, paired: bool) {
  let start = (group.x * ROWS + min(thread / SQUARE_LANES, ROWS - 1u)) * (INPUTS / 16u);
  var squares = vec4f();
  /* unroll if SHORT */ for (var turn = 0u; turn < SQUARE_TURNS; turn++) {
    let at = turn * SQUARE_LANES + thread % SQUARE_LANES;
    squares += select(vec4f(), input_squares[start + min(at, INPUTS / 16u - 1u)], at < INPUTS / 16u);
  }
  let sums = multiply(thread, group, paired);
  if (thread < ROWS * SQUARE_LANES) { squares_by_lane[thread] = dot(squares, vec4f(1)); }
  reduce_lanes(thread, sums);
}

fn inverse_rms(row: u32) -> f32 {
  var sums = vec4f();
  /* unroll if SHORT */ for (var turn = 0u; turn < SQUARE_QUADS; turn++) {
    let at = row * SQUARE_LANES + 4u * turn;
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
  let task = task_of(thread, group, TEAMS);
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
  let task = task_of(thread, group, TEAMS);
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
  let task = task_of(thread, group, max(TEAMS / 2u, 1u));
  multiply_normed(thread, group, true);
  if (task.wanted) {
    let norm = inverse_rms(task.own_row);
    let gated = product(task.own_row, task.own_quad) * norm;
    let up = product(task.own_row, task.own_quad + TEAMS / 2u) * norm;
    output[task.row * (OUTPUTS / 4u) + interleaved(task.quad, OUTPUTS)] = gated / (1 + exp(min(-gated, vec4f(80)))) * up;
  }
}

// Norm, then the logits. A vocabulary need not be a multiple of four.
@compute @workgroup_size(THREADS)
fn head(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let task = task_of(thread, group, TEAMS);
  multiply_normed(thread, group, false);
  if (task.wanted) {
    let values = product(task.own_row, task.own_quad) * inverse_rms(task.own_row);
    for (var index = 0u; index < 4u; index++) {
      let token = 4u * task.quad + index;
      if (token < OUTPUTS) { logits[task.row * WIDTH + FIRST + token] = Stored(values[index]); }
    }
  }
}
