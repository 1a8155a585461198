// A vector times a 4-bit matrix (blocks of 32, zero point 8), with the steps around it folded in.
// A team of LANES threads shares four rows, and a workgroup has TEAMS teams.
// Constants: INPUTS, OUTPUTS, LANES, TEAMS, EPSILON.
//
// A norm takes no dispatch of its own: the kernel that writes the residual stream also writes it times the
// norm's weights, and the kernel that reads that divides its result by the stream's root mean square.

const BLOCKS = INPUTS / 32u;
const THREADS = LANES * TEAMS;

@group(0) @binding(0) var<storage, read> input: array<vec4f>;
@group(0) @binding(1) var<storage, read> quants: array<vec4u>;
@group(0) @binding(2) var<storage, read> scales: array<Stored>;
@group(0) @binding(3) var<storage, read> normed_stream: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> stream: array<f32>;
@group(0) @binding(4) var<storage, read_write> output: array<f32>;
@group(0) @binding(4) var<storage, read_write> logits: array<Stored>;
// A bias, or the weights of the next norm.
@group(0) @binding(5) var<storage, read> per_row: array<Stored>;
@group(0) @binding(5) var<storage, read> up_quants: array<vec4u>;
@group(0) @binding(6) var<storage, read> up_scales: array<Stored>;

struct Inputs { values: array<vec4f, 8>, sum: f32 }
struct Sums { rows: vec4f, up: vec4f, squares: f32 }
// What the thread that finishes a row holds.
struct Row { index: u32, mine: bool, value: f32, up: f32, norm: f32 }

var<workgroup> by_lane: array<vec4f, THREADS>;
var<workgroup> up_by_lane: array<vec4f, THREADS>;
var<workgroup> squares_by_lane: array<f32, THREADS>;
var<workgroup> by_eighth: array<Sums, 8u * TEAMS>;

fn inputs_of(block: u32) -> Inputs {
  let x = array(
    input[block], input[block + BLOCKS], input[block + 2u * BLOCKS], input[block + 3u * BLOCKS],
    input[block + 4u * BLOCKS], input[block + 5u * BLOCKS], input[block + 6u * BLOCKS], input[block + 7u * BLOCKS]);
  return Inputs(x, dot(x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7], vec4f(1)));
}

// The low four nibbles as 1 + nibble / 16, written straight into a float's bits: converting integers is slow.
fn spread(word: u32) -> vec4f {
  return bitcast<vec4f>(((vec4u(word) << vec4u(19, 15, 11, 7)) & vec4u(0x780000)) | vec4u(0x3f800000));
}

fn block_dot(words: vec4u, x: Inputs) -> f32 {
  let low = dot(spread(words.x), x.values[0]) + dot(spread(words.y), x.values[2])
    + dot(spread(words.z), x.values[4]) + dot(spread(words.w), x.values[6]);
  let high = dot(spread(words.x >> 16u), x.values[1]) + dot(spread(words.y >> 16u), x.values[3])
    + dot(spread(words.z >> 16u), x.values[5]) + dot(spread(words.w >> 16u), x.values[7]);
  return (low + high - 1.5 * x.sum) * 16;
}

fn first_row(thread: u32, group: u32) -> u32 { return 4u * (group * TEAMS + thread / LANES); }

fn blocks_at(first: u32, block: u32) -> vec4u {
  return min(first + vec4u(0, 1, 2, 3), vec4u(OUTPUTS - 1u)) * BLOCKS + block;
}

fn times(at: vec4u, x: Inputs) -> vec4f {
  let scale = vec4f(vec4(scales[at.x], scales[at.y], scales[at.z], scales[at.w]));
  let q = array(quants[at.x], quants[at.y], quants[at.z], quants[at.w]);
  return scale * vec4f(block_dot(q[0], x), block_dot(q[1], x), block_dot(q[2], x), block_dot(q[3], x));
}

fn up_times(at: vec4u, x: Inputs) -> vec4f {
  let scale = vec4f(vec4(up_scales[at.x], up_scales[at.y], up_scales[at.z], up_scales[at.w]));
  let q = array(up_quants[at.x], up_quants[at.y], up_quants[at.z], up_quants[at.w]);
  return scale * vec4f(block_dot(q[0], x), block_dot(q[1], x), block_dot(q[2], x), block_dot(q[3], x));
}

fn products(thread: u32, group: u32) -> vec4f {
  var rows: vec4f;
  for (var block = thread % LANES; block < BLOCKS; block += LANES) {
    rows += times(blocks_at(first_row(thread, group), block), inputs_of(block));
  }
  return rows;
}

// This thread's share of the stream's sum of squares, which the whole workgroup adds up.
fn squares(thread: u32) -> f32 {
  var sum = 0.0;
  for (var turn = 0u; turn < (INPUTS / 4u + THREADS - 1u) / THREADS; turn++) {
    let at = turn * THREADS + thread;
    let values = normed_stream[min(at, INPUTS / 4u - 1u)];
    sum += select(0.0, dot(values, values), at < INPUTS / 4u);
  }
  return sum;
}

fn finish(thread: u32, group: u32, own: Sums) -> Row {
  let lane = thread % LANES;
  let team = thread / LANES;
  by_lane[thread] = own.rows;
  up_by_lane[thread] = own.up;
  squares_by_lane[thread] = own.squares;
  workgroupBarrier();
  if (lane < 8u) {
    var sums: Sums;
    for (var turn = 0u; turn < LANES / 8u; turn++) {
      let other = thread + 8u * turn;
      sums = Sums(sums.rows + by_lane[other], sums.up + up_by_lane[other], sums.squares + squares_by_lane[other]);
    }
    by_eighth[8u * team + lane] = sums;
  }
  workgroupBarrier();
  let index = first_row(thread, group) + lane;
  var row = Row(index, lane < 4u && index < OUTPUTS, 0, 0, 0);
  if (row.mine) {
    for (var eighth = 0u; eighth < 8u; eighth++) {
      row.value += by_eighth[8u * team + eighth].rows[lane];
      row.up += by_eighth[8u * team + eighth].up[lane];
    }
    for (var eighth = 0u; eighth < 8u * TEAMS; eighth++) { row.norm += by_eighth[eighth].squares; }
    row.norm = inverseSqrt(row.norm / f32(INPUTS) + EPSILON);
  }
  return row;
}

fn normed_row(thread: u32, group: u32) -> Row {
  return finish(thread, group, Sums(products(thread, group), vec4f(), squares(thread)));
}

// Norm, then the queries, keys and values, with their bias.
@compute @workgroup_size(THREADS)
fn project(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = normed_row(thread, group.x);
  if (row.mine) { output[row.index] = row.value * row.norm + f32(per_row[row.index]); }
}

// A block's output, added to the stream.
@compute @workgroup_size(THREADS)
fn add(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = finish(thread, group.x, Sums(products(thread, group.x), vec4f(), 0));
  if (row.mine) {
    let sum = stream[row.index] + row.value;
    stream[row.index] = sum;
    output[interleaved(row.index, OUTPUTS)] = sum * f32(per_row[row.index]);
  }
}

// Norm, then SiLU of the gate, times up.
@compute @workgroup_size(THREADS)
fn gate(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  var own = Sums(vec4f(), vec4f(), squares(thread));
  for (var block = thread % LANES; block < BLOCKS; block += LANES) {
    let at = blocks_at(first_row(thread, group.x), block);
    let x = inputs_of(block);
    own.rows += times(at, x);
    own.up += up_times(at, x);
  }
  let row = finish(thread, group.x, own);
  if (row.mine) {
    let gated = row.value * row.norm;
    output[interleaved(row.index, OUTPUTS)] = gated / (1 + exp(min(-gated, 80))) * row.up * row.norm;
  }
}

// Norm, then the logits.
@compute @workgroup_size(THREADS)
fn head(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = normed_row(thread, group.x);
  if (row.mine) { logits[row.index] = Stored(row.value * row.norm); }
}
