// What the page's modules use as they load, and jsdom lacks. No test here depends on what these do.
import { vi } from "vitest";

class Idle {
  observe() {}
  unobserve() {}
  postMessage() {}
}

vi.stubGlobal("Worker", Idle);
vi.stubGlobal("ResizeObserver", Idle);
vi.stubGlobal("matchMedia", () => new EventTarget());
