/** Carries a request to the worker, and its response back. Python reads the one and writes the other. */

import type { Connection } from "./connection";
import { errorOf } from "./errors";

export async function fetchThrough(
  connection: Connection,
  request: Request,
  hub?: string,
): Promise<Response> {
  const { method, signal } = request;
  const data = { method, path: new URL(request.url).pathname, body: await request.text(), hub };
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const encoder = new TextEncoder();
    let writer: ReadableStreamDefaultController<Uint8Array>;
    let open = true;
    const end = () => {
      open = false;
      // This also keeps `request` alive, without which its signal would stop following the caller's.
      request.signal.removeEventListener("abort", abort);
    };
    const stop = () => {
      end();
      connection.send({ type: "abort_fetch", data: { request: id } });
    };
    const fail = (error: unknown) => {
      reject(error);
      writer.error(error);
    };
    const abort = () => {
      stop();
      fail(signal.reason);
    };
    const body = new ReadableStream<Uint8Array>({
      start(controller) {
        writer = controller;
      },
      cancel: stop,
    });
    signal.addEventListener("abort", abort);
    const id = connection.request({ type: "fetch", data }, (event) => {
      if (!open) return;
      if (event.status === "response") {
        resolve(
          new Response(body, { status: event.httpStatus, headers: { "Content-Type": event.contentType } }),
        );
      } else if (event.status === "body") {
        writer.enqueue(encoder.encode(event.text));
      } else {
        end();
        if (event.status === "error") fail(errorOf(event));
        else writer.close();
      }
    });
  });
}
