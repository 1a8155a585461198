// A chunk's product: many rows times a matrix [OUTPUTS, INPUTS], a tile of ROWS rows by COLUMNS outputs at a time.
// Follows finish.wgsl, and quantised.wgsl or dense.wgsl. FIRST, PAIRED and PAIR_ACTIVATION are as in matrix.wgsl.
//
// The threads are a grid of DOWN by ACROSS, and each has the sums of EACH rows by two quads of outputs. The workgroup
// goes through the inputs a chunk of 32 at a time, and unpacks each weight once, into workgroup memory.
// tile_float.wgsl and tile_packed.wgsl are the two ways to do that, and one of them follows this file.
//
// The last tile may run past the rows of the pass. Those rows exist in every buffer, and nothing reads their results.

const CHUNKS = INPUTS / 32u;
const THREADS = DOWN * ACROSS;
const ROWS = DOWN * EACH;
const COLUMNS = 8u * ACROSS;

// For each of a thread's rows, its two quads.
alias Sums = array<vec4f, 2u * EACH>;

// One of the two quads of the threads in a column of the grid. With PAIRED, both are the same quad of each matrix.
fn quad_of(group: vec3u, across: u32, which: u32) -> u32 {
  return select((2u * group.y + which) * ACROSS, group.y * ACROSS + which * (OUTPUTS / 4u), PAIRED == 1u) + across;
}

// The output that a column of the tile holds. A thread's eight lie ACROSS apart, so that neighbours read neighbours.
fn output_of(group: vec3u, column: u32) -> u32 {
  let index = column / ACROSS;
  return min(4u * quad_of(group, column % ACROSS, index / 4u) + index % 4u, MATRIX_OUTPUTS - 1u);
}

@compute @workgroup_size(THREADS)
fn multiply(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let sums = thread_sums(thread, group);
  let quads = vec2u(quad_of(group, thread % ACROSS, 0u), quad_of(group, thread % ACROSS, 1u));
  /* unroll */ for (var each = 0u; each < EACH; each++) {
    let row = group.x * ROWS + each * DOWN + thread / ACROSS;
    var first = sums[2u * each];
    if (PAIRED == 1u) { first = activated(PAIR_ACTIVATION, first) * sums[2u * each + 1u]; }
    if (4u * quads.x < OUTPUTS) { finish(row, FIRST + quads.x, first); }
    if (PAIRED == 0u && 4u * quads.y < OUTPUTS) { finish(row, FIRST + quads.y, sums[2u * each + 1u]); }
  }
}
