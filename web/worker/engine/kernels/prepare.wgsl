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
  let quad = 128u * group.y + thread;
  let fresh = quad - HEADS * VECTORS;
  if (quad < HEADS * VECTORS) {
    let squares = squares_of(QUERY, group.x, quad / VECTORS);
    output[group.x * HEADS * VECTORS + quad] = head_quad(QUERY, group.x, quad / VECTORS, quad % VECTORS, position, squares) * SCALE;
  } else if (fresh < STORES * KV_HEADS * 2u * VECTORS) {
    let kv_head = fresh / (2u * VECTORS);
    let squares = squares_of(KEY + fresh / VECTORS % 2u, group.x, kv_head);
    store_fresh(group.x, rows[0].slot, position, kv_head, fresh % (2u * VECTORS), squares);
  }
}
