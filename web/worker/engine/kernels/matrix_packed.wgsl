// A step's arithmetic by dot products of four bytes. Follows matrix.wgsl, quantised.wgsl and packed.wgsl. The weights
// keep their exact values. With ROUNDED, round_in_place.wgsl has rounded the inputs; otherwise each lane does.

fn rounded_inputs(row: u32, chunk: u32) -> Rounded {
  if (ROUNDED == 1u) {
    let high = array(input_bits(row, chunk, 0u), input_bits(row, chunk, 1u));
    let low = array(input_bits(row, chunk, 2u), input_bits(row, chunk, 3u));
    let rest = input_quad(row, chunk, 4u);
    return Rounded(high, low, rest.x, rest.yz);
  }
  var quads = array<vec4f, 8>();
  /* unroll */ for (var quad = 0u; quad < 8u; quad++) { quads[quad] = input_quad(row, chunk, quad); }
  return round_to_16_bits(quads);
}

// Values of 8 bits do not fit in a signed byte until this is taken off. Smaller ones fit as they are.
const TAKEN_OFF = BITS / 8u * 128u;

fn chunk_product(weights: Chunk, inputs: Rounded) -> f32 {
  let first = half_bytes(weights, 0u) ^ vec4u(TAKEN_OFF * 0x01010101u);
  let second = half_bytes(weights, 1u) ^ vec4u(TAKEN_OFF * 0x01010101u);
  let offsets = weights.scales * (f32(TAKEN_OFF) - weights.zeros) - weights.minimum;
  if (BLOCK > 16u) {
    let high = dot16(second, inputs.high[1], dot16(first, inputs.high[0], 0));
    let whole = dot16(second, inputs.low[1], dot16(first, inputs.low[0], 256 * high));
    return f32(whole) * (weights.scales.x * inputs.scale) + offsets.x * (inputs.sums.x + inputs.sums.y);
  }
  let high = 256 * vec2i(dot16(first, inputs.high[0], 0), dot16(second, inputs.high[1], 0));
  let halves = vec2i(dot16(first, inputs.low[0], high.x), dot16(second, inputs.low[1], high.y));
  return dot(vec2f(halves), weights.scales) * inputs.scale + dot(offsets, inputs.sums);
}

// Adds `counted` times one chunk's products to `sums`.
fn add_chunk(tile: Tile, first_row: u32, chunk: u32, counted: f32) {
  /* unroll */ for (var row = 0u; row < ROWS; row++) {
    var inputs = rounded_inputs(first_row + row, chunk);
    inputs.scale *= counted;
    inputs.sums *= counted;
    /* unroll */ for (var output = 0u; output < WIDTH; output++) { sums[row][output] += chunk_product(tile[output], inputs); }
  }
}
