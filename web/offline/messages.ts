/**
 * What a page asks a service worker, each answered with true or false on the port that comes with it.
 * An old page asks a new worker too, so these keep their meanings.
 *
 * - `stored`: is every file that this browser needs in the cache?
 * - `repair`: fetch those that are not, and say whether that worked.
 * - `store_later`: from now on, the files that the first reply does not wait for are needed too.
 * - `take_over`: become the active version, unless another tab runs the old one.
 */
export type Question = "stored" | "repair" | "store_later" | "take_over";
