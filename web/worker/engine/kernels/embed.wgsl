// Starts the residual stream from the token's row, if that is in this part of the table.
// Constants: WIDTH; FIRST and ROWS, the part's place in the table.

@group(0) @binding(0) var<storage, read> token: array<u32>;
@group(0) @binding(1) var<storage, read> table: array<Stored>;
@group(0) @binding(2) var<storage, read> norm: array<Stored>;
@group(0) @binding(3) var<storage, read_write> stream: array<f32>;
@group(0) @binding(4) var<storage, read_write> scaled: array<f32>;

@compute @workgroup_size(32)
fn embed(@builtin(global_invocation_id) id: vec3u) {
  let row = token[0] - FIRST;
  if (row < ROWS) {
    let value = f32(table[row * WIDTH + id.x]);
    stream[id.x] = value;
    scaled[interleaved(id.x, WIDTH)] = value * f32(norm[id.x]);
  }
}
