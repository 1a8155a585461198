/** Written by tools/npm.py. */
declare module "tabthink:files" {
  /** The address of each of the package's files, by its path in the site. */
  export const files: Record<string, string>;
}
