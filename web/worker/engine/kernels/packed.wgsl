// For kernels that use dot products of four bytes, which only some browsers have.

fn dot16(a: vec4u, b: vec4u, sum: i32) -> i32 {
  return dot4I8Packed(a.w, b.w) + (dot4I8Packed(a.z, b.z) + (dot4I8Packed(a.y, b.y) + (dot4I8Packed(a.x, b.x) + sum)));
}

// A step's activations are rounded to 16 bits. With 8, a reply would differ with the replies that share its steps:
// a float's last bit would turn one rounding, and that would turn many more in the next layer.
//
// A chunk of 32: a value is scale * (256 * high + low). `high` and `low` are signed bytes, in the order of
// `unpack_bytes`, with an entry for each half of the chunk. `sums` has the sum of each half.
struct Rounded { high: array<vec4u, 2>, low: array<vec4u, 2>, scale: f32, sums: vec2f }

fn round_to_16_bits(quads: array<vec4f, 8>) -> Rounded {
  const MOST = 127.0 * 256;
  // Converting to integers is slow. Adding 2^23 rounds too, and leaves the integer in the float's lowest bits.
  // 0x8080 makes both bytes positive. Adding an earlier value's exponent, 0x4b00, will later bring 0xb500 round to 0.
  const ADDED = vec4f(vec4u(0x808080) + vec4u(0, 0, 0xb500, 0xb500));
  var sizes = vec4f(1e-30);
  /* unroll */ for (var quad = 0u; quad < 8u; quad++) { sizes = max(sizes, abs(quads[quad])); }
  let largest = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
  var rounded = Rounded();
  rounded.scale = largest * (1 / MOST);
  /* unroll */ for (var word = 0u; word < 8u; word++) {
    let first = quads[word & 6u];
    let second = quads[word | 1u];
    let values = select(vec4f(first.xz, second.xz), vec4f(first.yw, second.yw), word % 2u == 1u);
    let bits = bitcast<vec4u>(fma(values, vec4f(MOST / largest), ADDED));
    let pairs = bits.xy + 0x10000u * bits.zw;
    rounded.low[word / 4u][word % 4u] = ((pairs.x & 0x00ff00ffu) | ((pairs.y << 8u) & 0xff00ff00u)) ^ 0x80808080u;
    rounded.high[word / 4u][word % 4u] = (((pairs.x >> 8u) & 0x00ff00ffu) | (pairs.y & 0xff00ff00u)) ^ 0x80808080u;
    rounded.sums[word / 4u] += (values.x + values.y) + (values.z + values.w);
  }
  return rounded;
}
