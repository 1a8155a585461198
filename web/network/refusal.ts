// Apart from the guard, since importing that installs it, and the npm package runs without one.

/** The error for a request that Privacy's switch forbids, which must not be tried again. Its message is the host. */
export const refusal = (host: string): Error => Object.assign(new Error(host), { name: "NetworkOff" });
