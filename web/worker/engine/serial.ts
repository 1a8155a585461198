// Keeps one submission in flight at a time. iOS 26 can hang or end the tab with several (WebKit bug 311598).
//
// ONNX Runtime submits from inside WebAssembly, where it cannot be made to wait. So the limit is put into WebGPU's own
// methods: while a submission is in flight, later calls that must follow it are queued, and made in order afterwards.

/** A submission that has not finished after this many seconds is taken to have hung. */
const PATIENCE = 30;

/** Safari, and every browser on iOS. A worker cannot tell an iPad from a Mac, so Safari on a Mac is included. */
export const isAppleWebKit = (agent: string): boolean =>
  /iPhone|iPad|Macintosh/.test(agent) && agent.includes("AppleWebKit") && !agent.includes("Chrome/");

/** A copy of the bytes that `writeBuffer` would read, since the caller may change them as soon as it returns. */
function copyOf(data: AllowSharedBufferSource, offset = 0, size?: number): Uint8Array<ArrayBuffer> {
  const unit = (data as Uint8Array).BYTES_PER_ELEMENT ?? 1;
  const bytes = ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
  return bytes.slice(offset * unit, size === undefined ? undefined : (offset + size) * unit);
}

/** Applies to every device of this worker from now on. `fail` is told of a hang, and of a queued call that throws. */
export function submitOneAtATime(fail: (cause: unknown, lost?: boolean) => void): void {
  const { submit, writeBuffer, onSubmittedWorkDone } = GPUQueue.prototype;
  const { mapAsync, destroy } = GPUBuffer.prototype;
  const waiting: (() => void)[] = [];
  let busy = false;

  const inTurn = (call: () => void) => void (busy ? waiting.push(call) : call());
  const resultInTurn = (call: () => Promise<undefined>) =>
    new Promise<undefined>((resolve) => inTurn(() => resolve(call())));

  function watch(queue: GPUQueue): void {
    busy = true;
    // Ticks are counted, and not the time, which also passes while iOS suspends the tab.
    let seconds = 0;
    const timer = setInterval(() => {
      if (++seconds === PATIENCE) fail(`The GPU gave no result for ${PATIENCE} seconds.`, true);
    }, 1000);
    const goOn = () => {
      clearInterval(timer);
      busy = false;
      while (!busy && waiting.length) waiting.shift()?.();
    };
    onSubmittedWorkDone.call(queue).then(goOn).catch(fail);
  }

  GPUQueue.prototype.submit = function (commands) {
    const list = [...commands];
    inTurn(() => {
      submit.call(this, list);
      if (list.length) watch(this);
    });
  };
  GPUQueue.prototype.writeBuffer = function (buffer, at, data, offset, size) {
    if (!busy) return writeBuffer.call(this, buffer, at, data as ArrayBuffer, offset, size);
    const bytes = copyOf(data, offset, size);
    inTurn(() => writeBuffer.call(this, buffer, at, bytes));
  };
  GPUQueue.prototype.onSubmittedWorkDone = function () {
    return resultInTurn(() => onSubmittedWorkDone.call(this));
  };
  GPUBuffer.prototype.mapAsync = function (mode, offset, size) {
    return resultInTurn(() => mapAsync.call(this, mode, offset, size));
  };
  GPUBuffer.prototype.destroy = function () {
    inTurn(() => destroy.call(this));
  };
}
