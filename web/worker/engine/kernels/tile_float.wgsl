// A tile's sums in float32, from the view SOURCE. Follows tile.wgsl.

@group(0) @binding(7) var<storage, read> source: array<vec4f>;

var<workgroup> tile_weights: array<vec4f, 8u * COLUMNS>; // [quads, COLUMNS]
// [quads, ROWS], with each line turned by its quad, so that the eight threads which write a row use different banks.
var<workgroup> tile_inputs: array<vec4f, 8u * ROWS>;

fn input_place(quad: u32, row: u32) -> u32 { return quad * ROWS + (row + quad) % ROWS; }

fn load_tile(thread: u32, group: vec3u, index: u32) {
  for (var column = thread; column < COLUMNS; column += THREADS) {
    let chunk = load_chunk(output_of(group, column), index);
    /* unroll */ for (var quad = 0u; quad < 8u; quad++) {
      tile_weights[quad * COLUMNS + column] = unpack_quad(chunk, quad) * scale_of(chunk, quad) - minimum_of(chunk).xyxy;
    }
  }
  for (var first = 0u; first < 8u * ROWS; first += THREADS) {
    let task = first + thread;
    tile_inputs[input_place(task % 8u, task / 8u)] = source[place_in(SOURCE, group.x * ROWS + task / 8u, 8u * index + task % 8u)];
  }
}

// A column for each of four inputs.
fn four_outputs(at: u32) -> mat4x4f {
  return transpose(mat4x4f(tile_weights[at], tile_weights[at + ACROSS], tile_weights[at + 2u * ACROSS], tile_weights[at + 3u * ACROSS]));
}

fn thread_sums(thread: u32, group: vec3u) -> Sums {
  var sums = Sums();
  for (var index = 0u; index < CHUNKS; index++) {
    workgroupBarrier();
    load_tile(thread, group, index);
    workgroupBarrier();
    for (var quad = 0u; quad < 8u; quad++) {
      let first = four_outputs(quad * COLUMNS + thread % ACROSS);
      let second = four_outputs(quad * COLUMNS + thread % ACROSS + 4u * ACROSS);
      /* unroll */ for (var each = 0u; each < EACH; each++) {
        let inputs = tile_inputs[input_place(quad, each * DOWN + thread / ACROSS)];
        sums[2u * each] = accumulate(first, inputs, sums[2u * each]);
        sums[2u * each + 1u] = accumulate(second, inputs, sums[2u * each + 1u]);
      }
    }
  }
  return sums;
}
