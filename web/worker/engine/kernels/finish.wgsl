// Every kernel stores its result through `finish`, which first applies the elementwise operations that were fused
// into it, in this order. Follows parameters.wgsl.
//
// 1. Add a bias, at BIAS_AT.
// 2. COMBINE with the value in the view OTHER: 1 adds it; 2 multiplies it by the result's ACTIVATION; 3 multiplies the
//    result by its ACTIVATION. With SPREAD, it has one value for each run of that many.
// 3. Multiply by FACTOR, and by the parameter at FACTOR_AT.
// 4. With a CAP, bring the result softly within that.
// 5. Store it in the view OUTPUT.
// 6. With NORM_AT, do half of the norm that follows, so that the norm needs no dispatch. Each row of `scaled` gets the
//    result times the norm's weights, interleaved, and then each quad's sum of squares. matrix.wgsl does the rest.

@group(0) @binding(0) var<storage, read_write> output: array<vec4f>;
@group(0) @binding(1) var<storage, read> other: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> scaled: array<f32>;

struct Operands { bias: vec4f, other: vec4f, factor: f32, norm: vec4f }

// Call this early, so that the loads are under way while the result is computed.
fn operands_of(row: u32, quad: u32) -> Operands {
  var operands = Operands(vec4f(), vec4f(), FACTOR, vec4f());
  if (BIAS_AT != NOWHERE) { operands.bias = parameters[BIAS_AT + quad]; }
  if (SPREAD > 0u) {
    let run = 4u * quad / max(SPREAD, 1u);
    operands.other = vec4f(other[place_in(OTHER, row, run / 4u)][run % 4u]);
  } else if (COMBINE > 0u) {
    operands.other = other[place_in(OTHER, row, quad)];
  }
  if (FACTOR_AT != NOWHERE) { operands.factor *= parameters[FACTOR_AT].x; }
  if (NORM_AT != NOWHERE) { operands.norm = parameters[NORM_AT + quad]; }
  return operands;
}

fn finish_with(operands: Operands, row: u32, quad: u32, computed: vec4f) {
  var result = computed;
  if (BIAS_AT != NOWHERE) { result += operands.bias; }
  if (COMBINE == 1u) { result += operands.other; }
  if (COMBINE == 2u) { result = activated(ACTIVATION, result) * operands.other; }
  if (COMBINE == 3u) { result *= activated(ACTIVATION, operands.other); }
  result *= operands.factor;
  if (CAP > 0) { result = CAP * tanh(clamp(result / max(CAP, 1e-9), vec4f(-15), vec4f(15))); }
  output[place_in(OUTPUT, row, quad)] = result;
  if (NORM_AT != NOWHERE) {
    let quads = OUTPUT.y;
    let at = 5u * quads * row + 4u * interleaved(quad, 4u * quads);
    let weighted = result * operands.norm;
    /* unroll */ for (var index = 0u; index < 4u; index++) { scaled[at + index] = weighted[index]; }
    scaled[5u * quads * row + 4u * quads + quad] = dot(result, result);
  }
}

fn finish(row: u32, quad: u32, computed: vec4f) { finish_with(operands_of(row, quad), row, quad, computed); }
