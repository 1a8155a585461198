// Starts each row's residual stream from its token's embedding, if that is in this part of the table.
// Follows quantised.wgsl or dense.wgsl. Constants: INPUTS, the stream's width; FIRST and OUTPUTS, the part's tokens.

@group(0) @binding(3) var<uniform> rows: Rows;
@group(0) @binding(4) var<storage, read> picked: array<i32>;           // [slots]
@group(0) @binding(5) var<storage, read> norm: array<vec4<Stored>>;    // [INPUTS]
// The stream in the three forms that matrix.wgsl describes.
@group(0) @binding(6) var<storage, read_write> stream: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> scaled: array<vec4f>;
@group(0) @binding(8) var<storage, read_write> squares: array<f32>;

// A workgroup for each row and each chunk of 32 values.
@compute @workgroup_size(8)
fn embed(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let row = rows[group.x];
  let output = u32(select(row.token, picked[row.slot], row.token < 0)) - FIRST;
  if (output < OUTPUTS) {
    let chunk = load_chunk(output, group.y);
    let values = unpack_quad(chunk, thread) * scale_of(chunk, thread);
    let start = group.x * (INPUTS / 4u);
    let quad = place_of(group.y, thread);
    stream[start + quad] = values;
    scaled[start + interleaved(quad, INPUTS)] = values * vec4f(norm[quad]);
    squares[start + quad] = dot(values, values);
  }
}
