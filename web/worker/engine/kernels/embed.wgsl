// Each row's token's embedding times SCALE, if the token is in this part of the table. Follows rows.wgsl, finish.wgsl,
// and quantised.wgsl or dense.wgsl. Constants: FIRST and MATRIX_OUTPUTS, the part's tokens.

// In a step, the token that was last picked for each slot. In a chunk, each row's token.
@group(0) @binding(7) var<storage, read> tokens: array<i32>;

// A thread for each quad.
@compute @workgroup_size(32)
fn embed(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = row_at(group.x);
  let token = select(select(row.token, tokens[row.slot], row.token < 0), tokens[group.x], CHUNKED == 1u);
  let output = u32(token) - FIRST;
  let index = 4u * group.y + thread / 8u;
  if (output < MATRIX_OUTPUTS && index < INPUTS / 32u) {
    let chunk = load_chunk(output, index);
    let quad = thread % 8u;
    let weights = unpack_quad(chunk, quad) * scale_of(chunk, quad) - minimum_of(chunk).xyxy;
    finish(group.x, place_of(index, quad), weights * SCALE);
  }
}
