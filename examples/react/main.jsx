import { StrictMode, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { createEngine } from "tabthink";

const options = {
  model: "HuggingFaceTB/SmolLM2-360M-Instruct",
  ...Object.fromEntries(new URLSearchParams(location.search)),
};
// The engine outlives any component, so that a new render or a new mount does not load the model again.
let engine;

function Chat() {
  const [status, setStatus] = useState("");
  const [answer, setAnswer] = useState("");
  const running = useRef(null);

  async function ask(question, signal) {
    const onProgress = ({ text, progress }) => setStatus(`${text}: ${Math.round(100 * progress)}%`);
    engine ??= await createEngine({ ...options, onProgress, signal });
    const messages = [{ role: "user", content: question }];
    for await (const chunk of await engine.chat.completions.create({ messages, stream: true }, { signal }))
      setAnswer((earlier) => earlier + (chunk.choices[0].delta.content ?? ""));
  }

  async function submit(event) {
    event.preventDefault();
    if (running.current) return;
    running.current = new AbortController();
    setAnswer("");
    const ending = await ask(event.currentTarget.question.value, running.current.signal).then(
      () => "Done",
      (error) => (error.name === "AbortError" ? "Stopped" : error.message),
    );
    setStatus(ending);
    running.current = null;
  }

  return (
    <form onSubmit={submit}>
      <input name="question" aria-label="Question" defaultValue="What is the capital of France?" size={40} />
      <button type="submit">Ask</button>
      <button type="button" onClick={() => running.current?.abort()}>
        Stop
      </button>
      <p role="status">{status}</p>
      <output style={{ whiteSpace: "pre-wrap" }}>{answer}</output>
    </form>
  );
}

createRoot(document.body.appendChild(document.createElement("main"))).render(
  <StrictMode>
    <Chat />
  </StrictMode>,
);
