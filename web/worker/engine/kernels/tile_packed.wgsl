// A tile's sums by dot products of four bytes, from the activations that round.wgsl leaves. Follows tile.wgsl,
// quantised.wgsl and packed.wgsl. The weights keep their exact values.
//
// Constants: RUNS, which is 2 if each half of a chunk has its own scale, and else 1; WEIGHT_TURNS and INPUT_TURNS, how
// many columns and rows of the tile each thread loads.

@group(0) @binding(7) var<storage, read> source: array<vec4u>;

// A weight is scale * byte + offset. Each of these is [3, COLUMNS or ROWS]: two halves of a chunk as signed bytes, and
// then floats. For weights, those are each half's scale and offset. For inputs, the scale and each half's sum.
var<workgroup> tile_weights: array<vec4u, 3u * COLUMNS>;
var<workgroup> tile_inputs: array<vec4u, 3u * ROWS>;

const HAS_OFFSET = HAS_MINIMUM || ZERO_POINTS == 1u;

// What a thread has loaded for the next chunk, while the workgroup works on this one.
struct Loaded { weights: array<Chunk, WEIGHT_TURNS>, inputs: array<array<vec4u, 3>, INPUT_TURNS> }

fn load_tile(thread: u32, group: vec3u, index: u32) -> Loaded {
  var loaded = Loaded();
  /* unroll */ for (var turn = 0u; turn < WEIGHT_TURNS; turn++) {
    let column = turn * THREADS + thread;
    if (column < COLUMNS) { loaded.weights[turn] = load_chunk(output_of(group, column), index); }
  }
  /* unroll */ for (var turn = 0u; turn < INPUT_TURNS; turn++) {
    let row = group.x * ROWS + (turn * THREADS + thread) % ROWS;
    let at = (row / 32u * CHUNKS + index) * 96u + row % 32u;
    if (turn * THREADS + thread < ROWS) { loaded.inputs[turn] = array(source[at], source[at + 32u], source[at + 64u]); }
  }
  return loaded;
}

// Half of a chunk, with the middle of the values' range taken off each.
fn signed_bytes(chunk: Chunk, half: u32) -> vec4u {
  return (half_bytes(chunk, half) + (128u - MIDDLE) * 0x01010101u) ^ vec4u(0x80808080u);
}

fn store_tile(thread: u32, loaded: Loaded) {
  /* unroll */ for (var turn = 0u; turn < WEIGHT_TURNS; turn++) {
    let column = turn * THREADS + thread;
    let chunk = loaded.weights[turn];
    if (column < COLUMNS) {
      let offsets = chunk.scales * (f32(MIDDLE) - chunk.zeros) - chunk.minimum;
      tile_weights[column] = signed_bytes(chunk, 0u);
      tile_weights[COLUMNS + column] = signed_bytes(chunk, 1u);
      tile_weights[2u * COLUMNS + column] = bitcast<vec4u>(vec4f(chunk.scales, offsets));
    }
  }
  /* unroll */ for (var turn = 0u; turn < INPUT_TURNS; turn++) {
    let row = turn * THREADS + thread;
    /* unroll */ for (var part = 0u; part < 3u; part++) {
      if (row < ROWS) { tile_inputs[part * ROWS + row] = loaded.inputs[turn][part]; }
    }
  }
}

// Adds one chunk of one output times one row to `sum`.
fn add_product(weights: array<vec4u, 3>, inputs: array<vec4u, 3>, sum: f32) -> f32 {
  let factors = bitcast<vec4f>(weights[2]);
  let given = bitcast<vec4f>(inputs[2]);
  let first = dot16(weights[0], inputs[0], 0);
  var total = sum;
  if (RUNS == 1u) {
    total = fma(f32(dot16(weights[1], inputs[1], first)) * factors.x, given.x, total);
    if (HAS_OFFSET) { total = fma(factors.z, given.y + given.z, total); }
  } else {
    total = fma(fma(f32(dot16(weights[1], inputs[1], 0)), factors.y, f32(first) * factors.x), given.x, total);
    if (HAS_OFFSET) { total = fma(factors.z, given.y, fma(factors.w, given.z, total)); }
  }
  return total;
}

fn thread_sums(thread: u32, group: vec3u) -> Sums {
  var sums = Sums();
  var loaded = load_tile(thread, group, 0u);
  for (var index = 1u; index <= CHUNKS; index++) {
    workgroupBarrier();
    store_tile(thread, loaded);
    workgroupBarrier();
    loaded = load_tile(thread, group, min(index, CHUNKS - 1u));
    var inputs = array<array<vec4u, 3>, EACH>();
    /* unroll */ for (var each = 0u; each < EACH; each++) {
      let row = each * DOWN + thread / ACROSS;
      inputs[each] = array(tile_inputs[row], tile_inputs[ROWS + row], tile_inputs[2u * ROWS + row]);
    }
    /* unroll */ for (var own = 0u; own < 8u; own++) {
      let column = own * ACROSS + thread % ACROSS;
      let weights = array(tile_weights[column], tile_weights[COLUMNS + column], tile_weights[2u * COLUMNS + column]);
      /* unroll */ for (var each = 0u; each < EACH; each++) {
        sums[2u * each + own / 4u][own % 4u] = add_product(weights, inputs[each], sums[2u * each + own / 4u][own % 4u]);
      }
    }
  }
  return sums;
}
