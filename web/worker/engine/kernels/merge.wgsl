// Joins the partial results of attention.wgsl, whose constants it has. Follows finish.wgsl and cache.wgsl.

@group(0) @binding(15) var<uniform> rows: Rows;
@group(0) @binding(7) var<storage, read> partials: array<vec4f>;

struct Merged { values: vec4f, peak: f32, sum: f32 }
var<workgroup> merged: array<Merged, 256>;

fn joined(a: Merged, b: Merged) -> Merged {
  let peak = max(a.peak, b.peak);
  let shares = vec2f(weight(a.peak, peak), weight(b.peak, peak));
  return Merged(a.values * shares.x + b.values * shares.y, peak, a.sum * shares.x + b.sum * shares.y);
}

// Joins eight of `merged`. Their weights do not wait for each other, as they would in a chain of `joined`.
fn gathered(first: u32, stride: u32) -> Merged {
  var all = Merged(vec4f(), LOWEST, 0);
  for (var i = 0u; i < 8u; i++) { all.peak = max(all.peak, merged[first + stride * i].peak); }
  for (var i = 0u; i < 8u; i++) {
    let one = merged[first + stride * i];
    let share = weight(one.peak, all.peak);
    all.values += one.values * share;
    all.sum += one.sum * share;
  }
  return all;
}

fn of_split(first: u32, split: u32, vector: u32) -> Merged {
  let at = (first + min(split, SPLITS - 1u)) * (VECTORS + 1u);
  return Merged(partials[at + vector], partials[at + VECTORS].x, partials[at + VECTORS].y);
}

// A workgroup for each row, each head and each four quads of it, with 64 threads to a quad.
@compute @workgroup_size(256)
fn merge(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
  let vector = 4u * group.z + thread % 4u;
  let first = (group.x * HEADS + group.y) * SPLITS;
  let position = rows[group.x].position;
  let splits = min(position / SPAN + 1u - oldest_seen(position) / SPAN, SPLITS);
  let operands = operands_of(group.x, group.y * VECTORS + vector);
  // Loaded before it is known to be in use, so that the two loads do not wait for each other.
  var own = of_split(first, thread / 4u, vector);
  if (thread / 4u >= splits) { own = Merged(vec4f(), LOWEST, 0); }
  for (var split = thread / 4u + 64u; SPLITS > 64u && split < splits; split += 64u) {
    own = joined(own, of_split(first, split, vector));
  }
  merged[thread] = own;
  workgroupBarrier();
  if (splits > 8u) {
    if (thread < 32u) { merged[thread] = gathered(thread, 32u); }
    workgroupBarrier();
  }
  if (thread < 4u) {
    let all = gathered(thread, 4u);
    finish_with(operands, group.x, group.y * VECTORS + vector, all.values / all.sum);
  }
}
