// An iPad sends a Mac's user agent. Only its touch screen tells them apart, and a worker cannot see that.
// So a page says so in the name that it gives the worker.

const TOUCH = "touch";

export const workerName = (): string => (navigator.maxTouchPoints > 1 ? TOUCH : "");

/** In a worker: whether this is a phone or a tablet. */
export const isHandheld = (): boolean =>
  /Mobi|Android|iPad/.test(navigator.userAgent) ||
  (navigator.userAgent.includes("Macintosh") && self.name === TOUCH);
