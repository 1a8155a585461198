// Transformers.js behind the messages of worker.js, as its DeepSeek-R1 demo has it: every turn reads the whole
// prompt again, because the exported graph cannot take several tokens after cached ones.
import "./meter.js";
import { AutoModelForCausalLM, AutoTokenizer, env } from "./peer/transformers.min.js";

let tokenizer;
let model;

async function load({ model: name, hub, device, dtype, session_options }) {
  const runtime = new URL("peer/ort-wasm-simd-threaded.asyncify", location.href).href;
  Object.assign(env, { remoteHost: `${hub}/`, remotePathTemplate: "{model}/", allowLocalModels: false });
  env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };
  [tokenizer, model] = await Promise.all([
    AutoTokenizer.from_pretrained(name),
    AutoModelForCausalLM.from_pretrained(name, { device, dtype, session_options }),
  ]);
  await model.generate({ ...tokenizer("a"), max_new_tokens: 1 });
  postMessage({ status: "ready" });
}

async function generate(turns, options) {
  const inputs = tokenizer.apply_chat_template(turns, { add_generation_prompt: true, return_dict: true });
  // The streamer is given the prompt first.
  let numTokens = -1;
  const streamer = { put: () => ++numTokens && postMessage({ status: "update", numTokens }), end() {} };
  await model.generate({ ...inputs, do_sample: false, max_new_tokens: options.max_new_tokens, streamer });
  postMessage({ status: "complete", promptTokens: inputs.input_ids.size });
}

self.onmessage = async ({ data: { type, data, options } }) => {
  try {
    if (type === "load") await load(data);
    if (type === "generate") await generate(data, options);
  } catch (error) {
    postMessage({ status: "error", data: String(error?.stack ?? error) });
  }
};
