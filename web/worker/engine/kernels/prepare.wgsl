// Readies a chunk for flash.wgsl: stores its keys and values if STORES is 1, and writes its HEADS query heads after
// their norm and rotation, times SCALE. Follows heads.wgsl.

@group(0) @binding(15) var<uniform> rows: Rows;
@group(0) @binding(0) var<storage, read_write> output: array<vec4f>;

// A thread for each quad of a row's queries, keys and values.
@compute @workgroup_size(128)
fn prepare(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let position = rows[0].position + group.x;
  let quad = 128u * group.y + thread;
  let fresh = quad - HEADS * VECTORS;
  if (quad < HEADS * VECTORS) {
    output[group.x * HEADS * VECTORS + quad] = head_quad(QUERY, group.x, quad / VECTORS, quad % VECTORS, position) * SCALE;
  } else if (fresh < STORES * KV_HEADS * 2u * VECTORS) {
    store_fresh(group.x, rows[0].slot, position, fresh / (2u * VECTORS), fresh % (2u * VECTORS));
  }
}
