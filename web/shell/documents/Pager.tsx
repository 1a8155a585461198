import { IconButton } from "../ui/Icon";
import { t } from "./viewer-strings";

interface Props {
  label?: string;
  /** Each is left out at its end of the document. */
  onEarlier?: () => void;
  onLater?: () => void;
}

export function Pager({ label, onEarlier, onLater }: Props) {
  if (!label && !onEarlier && !onLater) return null;
  return (
    <div class="row document-pages">
      <IconButton icon="left" label={t.earlier} disabled={!onEarlier} onClick={() => onEarlier?.()} />
      <span role="status">{label}</span>
      <IconButton icon="right" label={t.later} disabled={!onLater} onClick={() => onLater?.()} />
    </div>
  );
}
