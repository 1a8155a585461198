import { useEffect, useState } from "preact/hooks";
import { byName } from "../chat/attachments";
import { Holds } from "../drafts/holding";
import { Icon, IconButton } from "../ui/Icon";
import { type Collection, storeCollection, storedCollections } from "./stored-collections";
import { t } from "./strings";

interface Props {
  ticked: string[];
  onTick: (documents: string[]) => void;
  onAttach: (documents: string[]) => void;
}

/** A collection is changed by ticking its files, and keeping them again under its name. */
export function Collections({ ticked, onTick, onAttach }: Props) {
  const [collections, setCollections] = useState(storedCollections);
  const [name, setName] = useState("");
  const [failed, setFailed] = useState(false);
  /** As they were before they were removed or replaced. Their files are held, for Undo, until the dialog closes. */
  const [former, setFormer] = useState<Collection[]>([]);
  const [holds] = useState(() => new Holds());
  useEffect(() => () => holds.set([]), []);

  function change(name: string, documents?: string[], undoing = false) {
    const old = undoing ? undefined : storedCollections().find((each) => each.name === name);
    const undoable = [...former.filter((each) => each.name !== name), ...(old ? [old] : [])];
    holds.set([...former, ...undoable].flatMap((each) => each.documents));
    const stored = storeCollection(name, documents);
    setFailed(!stored);
    if (!stored) return;
    setFormer(undoable);
    setCollections(storedCollections());
    setName("");
  }

  function edit(collection: Collection) {
    onTick(collection.documents);
    setName(collection.name);
  }

  return (
    <section class="stack library-part" aria-label={t.collections}>
      <h3>{t.collections}</h3>
      {collections.length > 0 && (
        <div class="row">
          {byName(collections).map((each) => (
            <span key={each.name} class="chip">
              <button type="button" class="chip-label" onClick={() => onAttach(each.documents)}>
                <Icon name="folder" />
                <span>{each.name}</span>
                <small>{t.files(each.documents.length)}</small>
              </button>
              <IconButton icon="edit" label={t.editCollection(each.name)} onClick={() => edit(each)} />
              <IconButton
                icon="close"
                label={t.removeCollection(each.name)}
                onClick={() => change(each.name)}
              />
            </span>
          ))}
        </div>
      )}
      {former.map((each) => (
        <p key={each.name} class="notice row" role="status">
          {(collections.some(({ name }) => name === each.name) ? t.replaced : t.removed)(each.name)}
          <button type="button" class="button small" onClick={() => change(each.name, each.documents, true)}>
            {t.undo}
          </button>
        </p>
      ))}
      <form
        class="row"
        onSubmit={(event) => {
          event.preventDefault();
          change(name.trim(), ticked);
        }}
      >
        <input
          class="input"
          aria-label={t.collectionName}
          placeholder={t.collectionName}
          maxLength={100}
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
        <button type="submit" class="button" disabled={!name.trim() || !ticked.length}>
          {t.keepTicked}
        </button>
      </form>
      {failed && (
        <p class="notice warning" role="alert">
          {t.collectionUnstored}
        </p>
      )}
    </section>
  );
}
