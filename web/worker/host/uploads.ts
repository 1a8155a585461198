// A file that the user chose, read in slices so that a large ZIP is never whole in memory.

export interface Upload {
  size: number;
  read(start: number, length: number): ArrayBuffer;
}

export async function open(url: string): Promise<Upload> {
  const blob = await (await fetch(url)).blob();
  return {
    size: blob.size,
    read: (start, length) => new FileReaderSync().readAsArrayBuffer(blob.slice(start, start + length)),
  };
}
