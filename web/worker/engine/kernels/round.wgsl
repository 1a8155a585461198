// Rounds the view SOURCE to signed bytes for tile_packed.wgsl, with a scale for each of its CHUNKS chunks of 32 values.

@group(0) @binding(7) var<storage, read> source: array<vec4f>;
// [rows / 32, CHUNKS, 3, 32 rows]: each half of the chunk, in the order of `unpack_bytes`; then its scale, and the sum
// of each half as it was rounded.
@group(0) @binding(0) var<storage, read_write> output: array<vec4u>;

// A thread for each of 32 rows and 4 chunks.
@compute @workgroup_size(128)
fn round_to_bytes(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let chunk = 4u * group.y + thread / 32u;
  if (chunk >= CHUNKS) { return; }
  var quads = array<vec4f, 8>();
  var sizes = vec4f(1e-30);
  /* unroll */ for (var quad = 0u; quad < 8u; quad++) {
    quads[quad] = source[place_in(SOURCE, 32u * group.x + thread % 32u, 8u * chunk + quad)];
    sizes = max(sizes, abs(quads[quad]));
  }
  let largest = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
  var words = array<vec4u, 2>();
  var sums = vec2i();
  /* unroll */ for (var word = 0u; word < 8u; word++) {
    let first = quads[word & 6u];
    let second = quads[word | 1u];
    let packed = pack4x8snorm(select(vec4f(first.xz, second.xz), vec4f(first.yw, second.yw), word % 2u == 1u) * (1 / largest));
    words[word / 4u][word % 4u] = packed;
    sums[word / 4u] += dot4I8Packed(packed, 0x01010101u);
  }
  let at = (group.x * CHUNKS + chunk) * 96u + thread % 32u;
  output[at] = words[0];
  output[at + 32u] = words[1];
  output[at + 64u] = bitcast<vec4u>(vec4f(1, vec2f(sums), 0) * (largest / 127));
}
