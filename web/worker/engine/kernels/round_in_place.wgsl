// Rounds a step's activations once, for a large product. Follows packed.wgsl. Each of a row's CHUNKS
// chunks gets its `Rounded` in the place of its first five quads. A row has ROW_QUADS quads.

@group(0) @binding(0) var<storage, read_write> source: array<vec4u>; // interleaved

// A thread for each chunk.
@compute @workgroup_size(32)
fn round_in_place(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let chunk = 32u * group.y + thread;
  if (chunk >= CHUNKS) { return; }
  let at = group.x * ROW_QUADS + chunk;
  var quads = array<vec4f, 8>();
  /* unroll */ for (var quad = 0u; quad < 8u; quad++) { quads[quad] = bitcast<vec4f>(source[at + quad * CHUNKS]); }
  let rounded = round_to_16_bits(quads);
  source[at] = rounded.high[0];
  source[at + CHUNKS] = rounded.high[1];
  source[at + 2u * CHUNKS] = rounded.low[0];
  source[at + 3u * CHUNKS] = rounded.low[1];
  source[at + 4u * CHUNKS] = bitcast<vec4u>(vec4f(rounded.scale, rounded.sums, 0));
}
