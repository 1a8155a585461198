// A step's product: [ROWS, INPUTS] times a matrix [OUTPUTS, INPUTS]. Follows finish.wgsl, and quantised.wgsl or
// dense.wgsl. Each weight is read and unpacked once for all the rows.
//
// A team of LANES threads shares a quad of outputs. Each lane takes every LANES-th chunk of 32 inputs, in TURNS turns,
// and a workgroup has TEAMS teams. The lanes are added up in PARTS parts of PART_LANES. A chunk is RUNS runs of
// RUN_QUADS quads, with a scale for each run. SHORT says that the kernel is short enough to unroll whole.
//
// The outputs are the quads of the result from FIRST on. With PAIRED, the matrix is a gate's with another stacked under
// it, and an output is the PAIR_ACTIVATION of the first's product times the second's.
//
// With NORMED, the input is what finish.wgsl leaves of a norm, and the products are divided by the root mean square,
// with EPSILON. For each row, SQUARE_QUADS quads of threads add up the squares, in SQUARE_TURNS turns.

const CHUNKS = INPUTS / 32u;
const THREADS = LANES * TEAMS;
// The quads of outputs that a workgroup finishes for each row.
const OWN_QUADS = TEAMS / (1u + PAIRED);
const SQUARE_LANES = 4u * SQUARE_QUADS;
const ROW_QUADS = INPUTS / 4u + NORMED * INPUTS / 16u;
// An odd length, so that neighbouring lanes write to different banks.
const LANE_LENGTH = (ROWS * TEAMS) | 1u;

@group(0) @binding(7) var<storage, read> source: array<vec4f, MAX_ROWS * ROW_QUADS>; // interleaved

var<workgroup> by_lane: array<vec4f, LANES * LANE_LENGTH>; // [LANES, ROWS, TEAMS]
var<workgroup> by_part: array<vec4f, ROWS * TEAMS * PARTS>; // [ROWS, TEAMS, PARTS]
var<workgroup> squares_by_lane: array<f32, ROWS * SQUARE_LANES>;

// The same chunk of a quad's four outputs.
alias Tile = array<Chunk, 4>;
alias Sums = array<vec4f, ROWS>;

fn load_tile(quad: u32, chunk: u32) -> Tile {
  let first = 4u * min(quad, MATRIX_OUTPUTS / 4u - 1u);
  return Tile(load_chunk(first, chunk), load_chunk(first + 1u, chunk), load_chunk(first + 2u, chunk), load_chunk(first + 3u, chunk));
}

// A column for each of four inputs.
fn unpack_tile(tile: Tile, at: u32) -> mat4x4f {
  return transpose(
    mat4x4f(unpack_quad(tile[0], at), unpack_quad(tile[1], at), unpack_quad(tile[2], at), unpack_quad(tile[3], at)));
}

fn scales_of(tile: Tile, at: u32) -> vec4f {
  return vec4f(scale_of(tile[0], at), scale_of(tile[1], at), scale_of(tile[2], at), scale_of(tile[3], at));
}

fn minimums_of(tile: Tile) -> mat2x4f {
  return transpose(mat4x2f(minimum_of(tile[0]), minimum_of(tile[1]), minimum_of(tile[2]), minimum_of(tile[3])));
}

// This lane's share of the products. With PAIRED, the second half of the teams takes the second matrix.
fn lane_sums(thread: u32, group: vec3u) -> Sums {
  let team = thread / LANES;
  let quad = team / OWN_QUADS * (OUTPUTS / 4u) + group.y * OWN_QUADS + team % OWN_QUADS;
  var sums = Sums();
  /* unroll if SHORT */ for (var turn = 0u; turn < TURNS; turn++) {
    // A lane with no chunk left takes the last again, and counts it for nothing.
    let chunk = min(turn * LANES + thread % LANES, CHUNKS - 1u);
    let counted = f32(turn * LANES + thread % LANES < CHUNKS);
    let tile = load_tile(quad, chunk);
    // A block's minimum is the same for all its even weights, and all its odd ones, so it meets only sums of inputs.
    var input_sums = array<vec2f, ROWS>();
    /* unroll */ for (var run = 0u; run < RUNS; run++) {
      var unscaled = Sums();
      /* unroll */ for (var step = 0u; step < RUN_QUADS; step++) {
        let weights = unpack_tile(tile, RUN_QUADS * run + step);
        let place = interleaved(place_of(chunk, RUN_QUADS * run + step), INPUTS);
        /* unroll */ for (var row = 0u; row < ROWS; row++) {
          let inputs = source[(group.x * ROWS + row) * ROW_QUADS + place];
          unscaled[row] = accumulate(weights, inputs, unscaled[row]);
          if (SUBTRACTS) { input_sums[row] += inputs.xy + inputs.zw; }
        }
      }
      let scale = counted * scales_of(tile, RUN_QUADS * run);
      /* unroll */ for (var row = 0u; row < ROWS; row++) { sums[row] = fma(unscaled[row], scale, sums[row]); }
    }
    if (SUBTRACTS) {
      /* unroll */ for (var row = 0u; row < ROWS; row++) { sums[row] -= minimums_of(tile) * (counted * input_sums[row]); }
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

// After `reduce_lanes`: a row's products with one team's quad.
fn product(row: u32, team: u32) -> vec4f {
  var sum = vec4f();
  /* unroll if SHORT */ for (var part = 0u; part < PARTS; part++) { sum += by_part[(row * TEAMS + team) * PARTS + part]; }
  return sum;
}

// This thread's share of a row's squares.
fn lane_squares(thread: u32, group: vec3u) -> vec4f {
  let start = (group.x * ROWS + min(thread / SQUARE_LANES, ROWS - 1u)) * ROW_QUADS + NORMED * INPUTS / 4u;
  var squares = vec4f();
  /* unroll if SHORT */ for (var turn = 0u; turn < SQUARE_TURNS; turn++) {
    let at = turn * SQUARE_LANES + thread % SQUARE_LANES;
    squares += select(vec4f(), source[start + min(at, INPUTS / 16u - 1u)], at < INPUTS / 16u);
  }
  return squares;
}

fn inverse_rms(row: u32) -> f32 {
  if (NORMED == 0u) { return 1; }
  var sums = vec4f();
  /* unroll if SHORT */ for (var turn = 0u; turn < SQUARE_QUADS; turn++) {
    let at = row * SQUARE_LANES + 4u * turn;
    sums += vec4f(squares_by_lane[at], squares_by_lane[at + 1u], squares_by_lane[at + 2u], squares_by_lane[at + 3u]);
  }
  return inverseSqrt(dot(sums, vec4f(1)) / f32(INPUTS) + EPSILON);
}

@compute @workgroup_size(THREADS)
fn multiply(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  // The first few threads each finish one quad of one row.
  let own_row = thread / OWN_QUADS;
  let team = thread % OWN_QUADS;
  let quad = group.y * OWN_QUADS + team;
  let finishes = own_row < ROWS && 4u * quad < OUTPUTS;
  var operands = Operands();
  if (finishes) { operands = operands_of(group.x * ROWS + own_row, FIRST + quad); }

  var squares = vec4f();
  if (NORMED == 1u) { squares = lane_squares(thread, group); }
  let sums = lane_sums(thread, group);
  if (NORMED == 1u && thread < ROWS * SQUARE_LANES) { squares_by_lane[thread] = dot(squares, vec4f(1)); }
  reduce_lanes(thread, sums);

  if (finishes) {
    let norm = inverse_rms(own_row);
    var result = product(own_row, team) * norm;
    if (PAIRED == 1u) { result = activated(PAIR_ACTIVATION, result) * product(own_row, team + OWN_QUADS) * norm; }
    finish_with(operands, group.x * ROWS + own_row, FIRST + quad, result);
  }
}
