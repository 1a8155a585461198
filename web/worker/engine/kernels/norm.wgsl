// An RMS norm of the view SOURCE, with a workgroup for each row, each run of QUADS quads, and each share of the run.
// Each adds up the whole run's squares in TURNS turns, and then finishes its own share in OWN_TURNS.
// Follows finish.wgsl. Further constants: EPSILON; WEIGHT_AT; and THREADS, a multiple of 16.

@group(0) @binding(7) var<storage, read> source: array<vec4f>;

var<workgroup> by_thread: array<f32, THREADS>;
var<workgroup> by_part: array<f32, 16>;

@compute @workgroup_size(THREADS)
fn norm(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let start = group.y * QUADS;
  var values = array<vec4f, OWN_TURNS>();
  var operands = array<Operands, OWN_TURNS>();
  /* unroll */ for (var turn = 0u; turn < OWN_TURNS; turn++) {
    let quad = min((group.z * OWN_TURNS + turn) * THREADS + thread, QUADS - 1u);
    values[turn] = source[place_in(SOURCE, group.x, start + quad)];
    operands[turn] = operands_of(group.x, start + quad);
    if (WEIGHT_AT != NOWHERE) { values[turn] *= parameters[WEIGHT_AT + quad]; }
  }
  var squares = 0.0;
  /* unroll */ for (var turn = 0u; turn < TURNS; turn++) {
    let value = source[place_in(SOURCE, group.x, start + min(turn * THREADS + thread, QUADS - 1u))];
    squares += select(0.0, dot(value, value), turn * THREADS + thread < QUADS);
  }
  by_thread[thread] = squares;
  workgroupBarrier();
  if (thread < 16u) {
    var part = 0.0;
    /* unroll */ for (var at = 0u; at < 16u; at++) {
      if (16u * at < THREADS) { part += by_thread[16u * at % THREADS + thread]; }
    }
    by_part[thread] = part;
  }
  workgroupBarrier();
  var total = 0.0;
  /* unroll */ for (var part = 0u; part < 16u; part++) { total += by_part[part]; }
  let inverse_rms = inverseSqrt(total / f32(4u * QUADS) + EPSILON);
  /* unroll */ for (var turn = 0u; turn < OWN_TURNS; turn++) {
    let quad = (group.z * OWN_TURNS + turn) * THREADS + thread;
    if (quad < QUADS) { finish_with(operands[turn], group.x, start + quad, values[turn] * inverse_rms); }
  }
}
