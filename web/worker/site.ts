/** Where a worker finds the site's files. */

import type { Inside } from "./packaged";

/** Set in the npm package, and not in the site. */
export const packaged = (self as { tabthink?: Inside }).tabthink;

/** What relative addresses start from. The site's workers stand at its top, so their own address serves. */
export const base: string = packaged?.base ?? self.location.href;

export const siteUrl = (path: string): string => packaged?.files[path] ?? new URL(path, base).href;

/** The address from which to import a script. */
export const scriptUrl = async (path: string): Promise<string> => packaged?.script(path) ?? siteUrl(path);

export const importModule = async <T>(path: string): Promise<T> =>
  import(/* @vite-ignore */ await scriptUrl(path));
