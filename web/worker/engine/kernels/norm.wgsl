// An RMS norm of the view SOURCE, with a workgroup for each row and each run of QUADS quads. Follows finish.wgsl.
// Constants: EPSILON; WEIGHT_AT; THREADS, a multiple of 16; TURNS, the quads that a thread takes.

@group(0) @binding(7) var<storage, read> source: array<vec4f>;

var<workgroup> by_thread: array<f32, THREADS>;
var<workgroup> by_part: array<f32, 16>;

@compute @workgroup_size(THREADS)
fn norm(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  var values = array<vec4f, TURNS>();
  var operands = array<Operands, TURNS>();
  var squares = 0.0;
  /* unroll */ for (var turn = 0u; turn < TURNS; turn++) {
    let quad = turn * THREADS + thread;
    if (quad < QUADS) {
      values[turn] = source[place_in(SOURCE, group.x, group.y * QUADS + quad)];
      operands[turn] = operands_of(group.x, group.y * QUADS + quad);
      squares += dot(values[turn], values[turn]);
      if (WEIGHT_AT != NOWHERE) { values[turn] *= parameter_quad(WEIGHT_AT, quad); }
    }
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
  /* unroll */ for (var turn = 0u; turn < TURNS; turn++) {
    let quad = turn * THREADS + thread;
    if (quad < QUADS) { finish_with(operands[turn], group.x, group.y * QUADS + quad, values[turn] * inverse_rms); }
  }
}
