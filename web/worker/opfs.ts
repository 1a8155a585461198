/** A file by its path from the root of the origin's private file system. */
export async function fileHandle(path: string): Promise<FileSystemFileHandle> {
  const names = path.split("/").filter(Boolean);
  let folder = await navigator.storage.getDirectory();
  for (const name of names.slice(0, -1)) folder = await folder.getDirectoryHandle(name);
  return folder.getFileHandle(names.at(-1) ?? "");
}

/** The Blob stays on disk. */
export const openFile = async (path: string): Promise<File> => (await fileHandle(path)).getFile();
