// A step's arithmetic in floats. Follows matrix.wgsl. Each weight is unpacked once for all the rows.
// Constants: a chunk is RUNS runs of RUN_QUADS quads, with a scale for each run.

// Adds `counted` times one chunk's products to `sums`.
fn add_chunk(tile: Tile, first_row: u32, chunk: u32, counted: f32) {
  // A block's minimum is the same for all its even weights, and all its odd ones, so it meets only sums of inputs.
  var input_sums = array<vec2f, ROWS>();
  /* unroll */ for (var run = 0u; run < RUNS; run++) {
    var unscaled = array<array<f32, WIDTH>, ROWS>();
    /* unroll */ for (var step = 0u; step < RUN_QUADS; step++) {
      let quad = RUN_QUADS * run + step;
      var weights = array<vec4f, WIDTH>();
      /* unroll */ for (var output = 0u; output < WIDTH; output++) { weights[output] = unpack_quad(tile[output], quad); }
      /* unroll */ for (var row = 0u; row < ROWS; row++) {
        let inputs = input_quad(first_row + row, chunk, quad);
        /* unroll */ for (var output = 0u; output < WIDTH; output++) {
          unscaled[row][output] = add_dot(weights[output], inputs, unscaled[row][output]);
        }
        if (SUBTRACTS) { input_sums[row] += inputs.xy + inputs.zw; }
      }
    }
    /* unroll */ for (var output = 0u; output < WIDTH; output++) {
      let scale = counted * scale_of(tile[output], RUN_QUADS * run);
      /* unroll */ for (var row = 0u; row < ROWS; row++) {
        sums[row][output] = fma(unscaled[row][output], scale, sums[row][output]);
        if (SUBTRACTS && run + 1u == RUNS) { sums[row][output] -= dot(minimum_of(tile[output]), counted * input_sums[row]); }
      }
    }
  }
}

// In no more operations than there are weights.
fn add_dot(a: vec4f, b: vec4f, sum: f32) -> f32 { return fma(a.x, b.x, fma(a.y, b.y, fma(a.z, b.z, fma(a.w, b.w, sum)))); }
