// Speaks to the real page in its worker's place, so that a reply can be drawn in any split and at any pace.
(() => {
  let worker;
  let base;
  let id = 1e6;
  window.Worker = class extends Worker {
    constructor(...given) {
      super(...given);
      worker ??= this;
      this.addEventListener("message", (event) => {
        if (!event.isTrusted || !event.data.status?.startsWith("chat_")) return;
        if (stage.taken) event.stopImmediatePropagation();
        else if (event.data.status === "chat_snapshot") base = event.data;
      });
    }
  };

  const task = () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
  const say = (data) => {
    stage.taken = true;
    worker.dispatchEvent(new MessageEvent("message", { data }));
    return task();
  };

  window.stage = {
    /** What the worker says of chats is no longer heard. */
    taken: false,
    text: "",

    get prose() {
      return document.querySelector("article:last-of-type > .prose");
    },

    /** Replaces the last reply of the chat in view with a new one. */
    begin(text, state = "running", slips = []) {
      [id, stage.text] = [id + 1, text];
      const last = base.steps.at(-1);
      const message = { ...last.message, id, content: stage.text, state, check: { rules: 1, slips } };
      return say({ ...base, steps: [...base.steps.slice(0, -1), { ...last, message }] });
    },

    add(content) {
      stage.text += content;
      const stats = { tokens: 0, tps: 0, thinkingSeconds: 0 };
      return say({ status: "chat_delta", chat: base.chat, message: id, reasoning: "", content, stats });
    },

    /** The characters on the screen, list numbers included, and without what only a screen reader gets. */
    shown() {
      const copy = stage.prose?.cloneNode(true);
      if (!copy) return "";
      for (const each of copy.querySelectorAll(".katex-mathml, button, [hidden]")) each.remove();
      for (const each of copy.querySelectorAll("ol > li")) each.prepend(`${each.value} `);
      return copy.textContent;
    },
  };
})();
