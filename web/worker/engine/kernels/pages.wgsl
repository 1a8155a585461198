// Copies positions of one layer between a slot's pages and the unbroken cache that ONNX Runtime works in.
// Constants: KV_HEADS, WORDS (32-bit words in a head), CONTEXT, PAGE, PAGES (the most in a slot).

struct Copy { slot: u32, start: u32, to_pool: u32 }

@group(0) @binding(0) var<uniform> copy: Copy;
@group(0) @binding(1) var<storage, read> tables: array<u32>;        // [slots, PAGES]
@group(0) @binding(2) var<storage, read_write> pool: array<u32>;    // [pages, key and value, KV_HEADS, PAGE, WORDS]
@group(0) @binding(3) var<storage, read_write> keys: array<u32>;    // [KV_HEADS, CONTEXT, WORDS]
@group(0) @binding(4) var<storage, read_write> values: array<u32>;

// A workgroup for each position from `copy.start` on.
@compute @workgroup_size(128)
fn copy_positions(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let position = copy.start + group.x;
  let page = tables[copy.slot * PAGES + position / PAGE];
  for (var word = thread; word < KV_HEADS * WORDS; word += 128u) {
    let head = word / WORDS;
    let flat = (head * CONTEXT + position) * WORDS + word % WORDS;
    let key = ((2u * page * KV_HEADS + head) * PAGE + position % PAGE) * WORDS + word % WORDS;
    let value = key + KV_HEADS * PAGE * WORDS;
    if (copy.to_pool == 1u) {
      pool[key] = keys[flat];
      pool[value] = values[flat];
    } else {
      keys[flat] = pool[key];
      values[flat] = pool[value];
    }
  }
}
