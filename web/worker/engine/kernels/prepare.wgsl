// Readies a chunk for flash.wgsl: stores its keys and values if STORES is 1, and writes its HEADS query heads after
// their norm and rotation, times SCALE. Follows heads.wgsl.

@group(0) @binding(15) var<uniform> rows: Rows;
@group(0) @binding(0) var<storage, read_write> output: array<vec4f>;

fn squares_of(kind: u32, row: u32, head: u32) -> f32 {
  var squares = 0.0;
  for (var share = 0u; share < NORMED[kind] * NORM_SHARES; share++) { squares += share_of_squares(kind, row, head, share); }
  return squares;
}

// A thread for each quad of a row's queries, keys and values.
@compute @workgroup_size(128)
fn prepare(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let position = rows[0].position + group.x;
  let task = 128u * group.y + thread;
  if (task >= (HEADS + STORES * 2u * KV_HEADS) * VECTORS) { return; }
  let fresh = task / VECTORS - HEADS;
  let kind = select(KEY + fresh % 2u, QUERY, task < HEADS * VECTORS);
  let head = select(fresh / 2u, task / VECTORS, kind == QUERY);
  let quad = head_quad(kind, group.x, head, task % VECTORS, position, squares_of(kind, group.x, head));
  if (kind == QUERY) {
    output[group.x * HEADS * VECTORS + task] = quad * SCALE;
  } else {
    store_fresh(kind, rows[0].slot, position, head, task % VECTORS, quad);
  }
}
