import { expose } from "comlink";
import { expect, test, vi } from "vitest";
import { Thread } from "../../web/worker/thread";

const functions = {
  double: (value: number) => 2 * value,
  fail: () => Promise.reject(new Error("No such file.")),
  hang: () => new Promise(() => {}),
};

function start() {
  const { port1, port2 } = new MessageChannel();
  expose(functions, port2);
  const worker = Object.assign(port1, { terminate: vi.fn(() => port1.close()) }) as unknown as Worker;
  return { worker, thread: new Thread<typeof functions>(worker) };
}

test("a call that fails leaves the worker running", async () => {
  const { thread } = start();
  await expect(thread.call(({ fail }) => fail())).rejects.toThrow("No such file.");
  expect(await thread.call(({ double }) => double(4))).toBe(8);
  thread.close();
});

test("closing ends the worker, and rejects open and later calls", async () => {
  const { worker, thread } = start();
  const open = thread.call(({ hang }) => hang());
  thread.close();
  await expect(open).rejects.toThrow("closed");
  await expect(thread.call(({ double }) => double(4))).rejects.toThrow("closed");
  expect(worker.terminate).toHaveBeenCalled();
});

test("a script that does not load is the cause that its calls give", async () => {
  const { worker, thread } = start();
  const open = thread.call(({ hang }) => hang());
  worker.onerror?.(new Event("error") as ErrorEvent);
  thread.close();
  await expect(open).rejects.toThrow("did not load");
  await expect(thread.call(({ double }) => double(4))).rejects.toThrow("did not load");
});
