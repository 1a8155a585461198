// The plain form of every elementwise operation: it hands the view SOURCE, of QUADS quads, to finish.wgsl.

@group(0) @binding(7) var<storage, read> source: array<vec4f>;

@compute @workgroup_size(64)
fn copy(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let quad = 64u * group.y + thread;
  if (quad < QUADS) { finish(group.x, quad, source[place_in(SOURCE, group.x, quad)]); }
}
