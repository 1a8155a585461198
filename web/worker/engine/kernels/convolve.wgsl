// A causal convolution of each channel over TAPS tokens, and then OWN_ACTIVATION. Follows rows.wgsl and finish.wgsl.
// The input is the view SOURCE, of QUADS quads; with TIMES, it is multiplied by the view SECOND.
// Constants besides: WEIGHT_AT, for [channels, TAPS]; OWN_BIAS_AT; and KEPT, which is TAPS - 1.

@group(0) @binding(7) var<storage, read> source: array<vec4f>;
@group(0) @binding(8) var<storage, read> second: array<vec4f>;
// The latest inputs, oldest first: [slots, KEPT, QUADS].
@group(0) @binding(9) var<storage, read_write> state: array<vec4f>;

// A thread for each quad of channels. The first row of each slot goes through all of that slot's rows.
@compute @workgroup_size(64)
fn convolve(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let first = row_at(group.x);
  let quad = 64u * group.y + thread;
  if (first.earlier > 0u || quad >= QUADS) { return; }
  let start = first.slot % MAX_SLOTS * KEPT * QUADS + quad;
  var weights = array<vec4f, TAPS>();
  var inputs = array<vec4f, TAPS>();
  /* unroll */ for (var tap = 0u; tap < TAPS; tap++) {
    /* unroll */ for (var channel = 0u; channel < 4u; channel++) {
      weights[tap][channel] = parameter(WEIGHT_AT + quad * TAPS, channel * TAPS + tap);
    }
    if (tap < KEPT && first.position > 0u) { inputs[tap] = state[start + tap * QUADS]; }
  }
  var bias = vec4f();
  if (OWN_BIAS_AT != NOWHERE) { bias = parameters[OWN_BIAS_AT + quad]; }

  for (var row = group.x; row <= group.x + first.later; row++) {
    inputs[KEPT] = source[place_in(SOURCE, row, quad)];
    if (TIMES == 1u) { inputs[KEPT] *= second[place_in(SECOND, row, quad)]; }
    var sum = bias;
    /* unroll */ for (var tap = 0u; tap < TAPS; tap++) { sum = fma(weights[tap], inputs[tap], sum); }
    /* unroll */ for (var tap = 0u; tap < KEPT; tap++) { inputs[tap] = inputs[tap + 1u]; }
    finish(row, quad, activated(OWN_ACTIVATION, sum));
  }
  /* unroll */ for (var tap = 0u; tap < KEPT; tap++) { state[start + tap * QUADS] = inputs[tap]; }
}
