// A step's product: [ROWS, INPUTS] times a matrix [OUTPUTS, INPUTS]. Follows finish.wgsl, and quantised.wgsl or
// dense.wgsl. Either matrix_float.wgsl or matrix_packed.wgsl follows it, with the arithmetic.
//
// A workgroup has TEAMS teams of LANES threads, and each team computes WIDTH outputs. Each lane takes every LANES-th
// chunk of 32 inputs, in TURNS turns, which are unrolled if SHORT is 1. The lanes are then added up in PARTS parts of
// PART_LANES, which takes the threads PART_TURNS turns.
//
// The outputs are the quads of the result from FIRST on. With PAIRED, the matrix is a gate's with another stacked under
// it, and an output is the PAIR_ACTIVATION of the first's product times the second's.
//
// With NORMED, the input is what finish.wgsl leaves of a norm, and the products are divided by the root mean square,
// with EPSILON. Each team adds up the squares of up to SQUARE_ROWS rows, in SQUARE_TURNS turns.
//
// A thread runs through most of this code only once, so a small product's time goes with the length of the code.

const CHUNKS = INPUTS / 32u;
const THREADS = LANES * TEAMS;
// For each row: the products that a workgroup computes, and the quads of outputs that it makes of them.
const OWN = TEAMS * WIDTH;
const OWN_QUADS = OWN / 4u / (1u + PAIRED);
const ROW_QUADS = INPUTS / 4u + NORMED * INPUTS / 16u;
// What is added up over the lanes: the products [ROWS, OWN], and then each row's squares.
const COLUMNS = ROWS * (OWN + NORMED);
// An odd length, so that neighbouring lanes write to different banks.
const LANE_LENGTH = COLUMNS | 1u;
// Whole quads, so that four products can be read at once.
const PART_LENGTH = (COLUMNS + 3u) / 4u * 4u;

// Interleaved. It may hold packed bytes, whose bits a GPU need not keep if it loads them as floats.
@group(0) @binding(7) var<storage, read> source: array<vec4u, MAX_ROWS * ROW_QUADS>;

var<workgroup> by_lane: array<f32, LANES * LANE_LENGTH>;
var<workgroup> by_part: array<f32, PARTS * PART_LENGTH>;
// This lane's share of its team's products. `add_chunk` adds to them.
var<private> sums: array<array<f32, WIDTH>, ROWS>;

// The same chunk of each of a team's outputs.
alias Tile = array<Chunk, WIDTH>;

fn load_tile(first: u32, chunk: u32) -> Tile {
  var tile = Tile();
  /* unroll */ for (var output = 0u; output < WIDTH; output++) {
    var at = first + output;
    // The two matrices of a pair take turns.
    if (PAIRED == 1u) { at = at % 2u * OUTPUTS + at / 2u; }
    if (MATRIX_OUTPUTS % OWN > 0u) { at = min(at, MATRIX_OUTPUTS - 1u); }
    tile[output] = load_chunk(at, chunk);
  }
  return tile;
}

fn input_bits(row: u32, chunk: u32, quad: u32) -> vec4u {
  return source[row * ROW_QUADS + interleaved(place_of(chunk, quad), INPUTS)];
}

fn input_quad(row: u32, chunk: u32, quad: u32) -> vec4f { return bitcast<vec4f>(input_bits(row, chunk, quad)); }

fn lane_squares(row: u32, lane: u32) -> f32 {
  const QUADS = INPUTS / 16u;
  var squares = vec4f();
  /* unroll */ for (var turn = 0u; turn < SQUARE_TURNS; turn++) {
    let at = turn * LANES + lane;
    let quad = bitcast<vec4f>(source[row * ROW_QUADS + NORMED * INPUTS / 4u + min(at, QUADS - 1u)]);
    squares += select(vec4f(), quad, QUADS % LANES == 0u || at < QUADS);
  }
  return dot(squares, vec4f(1));
}

// Writes this thread's share of each column into `by_lane`.
fn compute_lane(team: u32, lane: u32, group: vec3u) {
  var squares = array<f32, SQUARE_ROWS>();
  /* unroll */ for (var index = 0u; index < SQUARE_ROWS; index++) {
    let row = index * TEAMS + team;
    if (NORMED == 1u && row < ROWS) { squares[index] = lane_squares(group.x * ROWS + row, lane); }
  }
  /* unroll if SHORT */ for (var turn = 0u; turn < TURNS; turn++) {
    // A lane with no chunk left takes the last again, and counts it for nothing.
    let chunk = min(turn * LANES + lane, CHUNKS - 1u);
    let counted = f32(CHUNKS % LANES == 0u || turn * LANES + lane < CHUNKS);
    add_chunk(load_tile(group.y * OWN + team * WIDTH, chunk), group.x * ROWS, chunk, counted);
  }
  /* unroll */ for (var row = 0u; row < ROWS; row++) {
    /* unroll */ for (var output = 0u; output < WIDTH; output++) {
      by_lane[lane * LANE_LENGTH + row * OWN + team * WIDTH + output] = sums[row][output];
    }
  }
  /* unroll */ for (var index = 0u; index < SQUARE_ROWS; index++) {
    let row = index * TEAMS + team;
    if (NORMED == 1u && row < ROWS) { by_lane[lane * LANE_LENGTH + ROWS * OWN + row] = squares[index]; }
  }
}

// Adds the lanes up into `by_part`.
fn reduce_lanes(thread: u32) {
  workgroupBarrier();
  /* unroll */ for (var round = 0u; round < PART_TURNS; round++) {
    let part = (round * THREADS + thread) / COLUMNS;
    let column = (round * THREADS + thread) % COLUMNS;
    if (part < PARTS) {
      var sum = 0.0;
      /* unroll */ for (var turn = 0u; turn < PART_LANES; turn++) { sum += by_lane[(turn * PARTS + part) * LANE_LENGTH + column]; }
      by_part[part * PART_LENGTH + column] = sum;
    }
  }
  workgroupBarrier();
}

// After `reduce_lanes`.
fn total(column: u32) -> f32 {
  var sum = 0.0;
  /* unroll */ for (var part = 0u; part < PARTS; part++) { sum += by_part[part * PART_LENGTH + column]; }
  return sum;
}

// Four products of one matrix.
fn totals(first: u32) -> vec4f {
  const APART = 1u + PAIRED;
  return vec4f(total(first), total(first + APART), total(first + 2u * APART), total(first + 3u * APART));
}

@compute @workgroup_size(THREADS)
fn multiply(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  // The first few threads each finish one quad of one row.
  let row = thread / OWN_QUADS;
  let quad = group.y * OWN_QUADS + thread % OWN_QUADS;
  let finishes = row < ROWS && 4u * quad < OUTPUTS;
  var operands = Operands();
  if (finishes) { operands = operands_of(group.x * ROWS + row, FIRST + quad); }

  compute_lane(thread / LANES, thread % LANES, group);
  reduce_lanes(thread);

  if (finishes) {
    var norm = 1.0;
    if (NORMED == 1u) { norm = inverseSqrt(total(NORMED * ROWS * OWN + row) / f32(INPUTS) + EPSILON); }
    let first = thread * 4u * (1u + PAIRED);
    var result = totals(first) * norm;
    if (PAIRED == 1u) { result = activated(PAIR_ACTIVATION, result) * totals(first + 1u) * norm; }
    finish_with(operands, group.x * ROWS + row, FIRST + quad, result);
  }
}
