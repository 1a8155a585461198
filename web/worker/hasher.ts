// dist/hasher.js: a SHA-256 in a thread of its own, as hashing is slower than a fast network and a disk together.
// It answers each message, in order.
import { createSHA256 } from "hash-wasm";

const ready = createSHA256();

self.onmessage = async ({ data }: MessageEvent<Uint8Array | "restart" | "digest">) => {
  const hash = await ready.catch(reportError);
  if (data === "digest") return self.postMessage(hash?.digest());
  if (data === "restart") hash?.init();
  else hash?.update(data);
  self.postMessage("");
};
