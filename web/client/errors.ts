/** Any failure but an abort. Programs can rely on `code`; `message` is for a person. */
export class TabthinkError extends Error {
  override name = "TabthinkError";

  constructor(
    message: string,
    readonly code: string,
    /** The field of the request that is at fault, if one is. */
    readonly param: string | null = null,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The worker's `error` event as an exception. Its details, for a bug report, are the `cause`. */
export function errorOf(event: { data: string; code: string; details?: string }): TabthinkError {
  return new TabthinkError(event.data, event.code, null, event.details ? { cause: event.details } : {});
}
