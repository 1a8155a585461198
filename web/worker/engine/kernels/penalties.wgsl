// Lowers the logits of the tokens in each row's history, in place, by the rules of native/sampler.py.
// Both entry points take a workgroup for each row and each 256 positions, and a thread takes one position.
// Constants: CONTEXT, the length of a slot's history; and STRIDE, the length of a row of logits.

// As penalties.ts writes it. A row with no penalties has a `length` of 0.
struct Penalties {
  slot: u32,
  length: u32,
  reply_start: u32,
  repetition: f32,
  presence: f32,
  @size(12) frequency: f32,
}

@group(0) @binding(0) var<uniform> penalties: array<Penalties, MAX_ROWS>;
@group(0) @binding(1) var<storage, read> history: array<u32>;                // [slots, CONTEXT]
// The lowest bit says that the prompt has the token, and the other bits count it in the reply. All are 0 between steps.
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;   // [rows, STRIDE]
@group(0) @binding(3) var<storage, read_write> logits: array<f32>;           // [rows, STRIDE]

// Where the token at `position` of a row's history has its count and its logit.
fn place_of(row: u32, position: u32) -> u32 {
  return row * STRIDE + history[penalties[row].slot * CONTEXT + position];
}

@compute @workgroup_size(1, 256)
fn count(@builtin(global_invocation_id) id: vec3u) {
  let own = penalties[id.x];
  if (id.y >= own.length) { return; }
  let place = place_of(id.x, id.y);
  if (id.y < own.reply_start) { atomicOr(&counts[place], 1u); } else { atomicAdd(&counts[place], 2u); }
}

@compute @workgroup_size(1, 256)
fn lower(@builtin(global_invocation_id) id: vec3u) {
  let own = penalties[id.x];
  if (id.y >= own.length) { return; }
  let place = place_of(id.x, id.y);
  // Of the threads that have the same token, only the first finds its count.
  let found = atomicExchange(&counts[place], 0u);
  if (found == 0u) { return; }
  let written = f32(found / 2u);
  let logit = logits[place];
  let scaled = select(logit / own.repetition, logit * own.repetition, logit < 0);
  logits[place] = scaled - min(written, 1) * own.presence - written * own.frequency;
}
