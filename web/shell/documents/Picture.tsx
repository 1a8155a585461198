import { useEffect, useState } from "preact/hooks";
import { get } from "../../worker/documents";
import { inTurn } from "../../worker/reader/client";
import { t } from "./viewer-strings";

interface Props {
  /** Gives the document's present id, which each correction changes. */
  id: () => string;
  /** Of a PDF. */
  page?: number;
}

/** The picture or the scanned page that text was recognised in. A click enlarges it. */
export function Picture({ id, page }: Props) {
  const [address, setAddress] = useState<string | null>();
  const [large, setLarge] = useState(false);
  useEffect(() => {
    let wanted = true;
    setAddress(undefined);
    const made = pictureOf(id(), page, () => wanted)
      .then(URL.createObjectURL)
      .catch(() => null);
    made.then((found) => wanted && setAddress(found));
    return () => {
      wanted = false;
      made.then((found) => found && URL.revokeObjectURL(found));
    };
  }, [page]);
  return (
    <div class={large ? "picture large" : "picture"}>
      {address === undefined && <progress aria-label={t.opening} />}
      {address === null && <small>{t.noPicture}</small>}
      {address && (
        <button type="button" title={t.enlarge} aria-pressed={large} onClick={() => setLarge(!large)}>
          <img src={address} alt={t.picture} />
        </button>
      )}
    </div>
  );
}

async function pictureOf(id: string, page: number | undefined, wanted: () => boolean): Promise<Blob> {
  const stored = await get(id);
  const kept = stored?.files.find(([name]) => name === stored.attachment.name)?.[1];
  if (!kept) throw new Error("The file was not kept");
  // A blob from the database may not outlive its record.
  const file = new Blob([await kept.arrayBuffer()]);
  if (!page) return file;
  const { picture } = wanted() ? await inTurn({ file, page }) : {};
  if (!picture) throw new Error("The page was not drawn");
  const canvas = new OffscreenCanvas(picture.width, picture.height);
  canvas.getContext("2d")?.putImageData(picture, 0, 0);
  return canvas.convertToBlob({ type: "image/jpeg" });
}
