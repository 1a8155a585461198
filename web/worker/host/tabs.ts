// One lock for each chat, and word of writes between tabs.

import { forgetTexts } from "./chats";

const channel = new BroadcastChannel("tabthink-chats");

/** Gives the release, or undefined if the lock is still taken after `waitMs`. */
export function lock(chat: string, waitMs?: number): Promise<(() => void) | undefined> {
  const options: LockOptions =
    waitMs === undefined ? {} : waitMs ? { signal: AbortSignal.timeout(waitMs) } : { ifAvailable: true };
  return new Promise((resolve, reject) => {
    navigator.locks
      .request(`tabthink-chat:${chat}`, options, (granted) =>
        granted ? new Promise<void>((release) => resolve(() => release())) : resolve(undefined),
      )
      .catch((error) => (options.signal?.aborted ? resolve(undefined) : reject(error)));
  });
}

export function tell(chat: string, listed: boolean): void {
  channel.postMessage({ chat, listed });
}

export function listen(listener: (chat: string, listed: boolean) => void): void {
  channel.onmessage = ({ data }) => {
    if (data.listed) forgetTexts();
    listener(data.chat, data.listed);
  };
}
