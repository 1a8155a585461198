/** A file by its path from the root of the origin's private file system. The Blob stays on disk. */
export async function openFile(path: string): Promise<File> {
  const names = path.split("/").filter(Boolean);
  let folder = await navigator.storage.getDirectory();
  for (const name of names.slice(0, -1)) folder = await folder.getDirectoryHandle(name);
  return (await folder.getFileHandle(names.at(-1) ?? "")).getFile();
}
