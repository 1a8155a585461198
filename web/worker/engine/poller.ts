// Firefox looks for the GPU's results on a 100 ms timer, and at each submission. So while anything is awaited
// there, an empty submission every few milliseconds makes results come as soon as they are ready.
const INTERVAL = 2;
/** An idle GPU that has not answered in so many milliseconds is waiting for the timer. */
const PROMPT = 25;

export class Poller {
  private gpu?: GPUDevice;
  private waiting = 0;
  private timer?: ReturnType<typeof setInterval>;

  /** Whether `gpu` needs polling, which then starts. */
  async attach(gpu: GPUDevice): Promise<boolean> {
    const isLate = () =>
      Promise.race([
        gpu.queue.onSubmittedWorkDone(),
        new Promise((resolve) => setTimeout(resolve, PROMPT, true)),
      ]);
    // An answer comes just after a tick of such a timer, so the next has the whole wait, unless this thread was slow.
    await gpu.queue.onSubmittedWorkDone();
    if (!((await isLate()) || (await isLate()))) return false;
    this.gpu = gpu;
    this.adjust();
    return true;
  }

  async during<T>(work: Promise<T>): Promise<T> {
    this.waiting++;
    this.adjust();
    try {
      return await work;
    } finally {
      this.waiting--;
      this.adjust();
    }
  }

  private adjust(): void {
    if (this.gpu && this.waiting) {
      this.timer ??= setInterval(() => this.gpu?.queue.submit([]), INTERVAL);
    } else {
      clearInterval(this.timer);
      this.timer = undefined;
    }
  }
}
