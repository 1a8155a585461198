import { createEngine } from "tabthink";

const [form, status, output] = document.querySelectorAll("form, p, output");
const options = {
  model: "HuggingFaceTB/SmolLM2-360M-Instruct",
  ...Object.fromEntries(new URLSearchParams(location.search)),
  onProgress: ({ text, progress }) => status.replaceChildren(`${text}: ${Math.round(100 * progress)}%`),
};
let engine;
let running;

async function ask(question, signal) {
  engine ??= await createEngine({ ...options, signal });
  const messages = [{ role: "user", content: question }];
  for await (const chunk of await engine.chat.completions.create({ messages, stream: true }, { signal }))
    output.append(chunk.choices[0].delta.content ?? "");
}

form.stop.onclick = () => running?.abort();
form.onsubmit = async (event) => {
  event.preventDefault();
  if (running) return;
  running = new AbortController();
  output.replaceChildren();
  status.textContent = await ask(form.question.value, running.signal).then(
    () => "Done",
    (error) => (error.name === "AbortError" ? "Stopped" : error.message),
  );
  running = undefined;
};
