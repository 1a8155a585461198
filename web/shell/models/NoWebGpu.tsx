import { ServerButton } from "../server";
import { choose } from "./actions";
import type { State } from "./state";
import { t } from "./texts";
import { bytes } from "./words";

/** Says how to get WebGPU, and offers what works without it. */
export function NoWebGpu({ state: { library, offer, pending } }: { state: State }) {
  const small = library?.catalog.find(({ model }) => model === library.recommended);
  const hub = pending?.hub === "folder" ? undefined : pending?.hub;
  return (
    <div class="notice warning model-notice">
      <strong>{t.noWebgpu}</strong>
      <p>{t.getWebgpu}</p>
      <div class="row">
        {small && !offer && (
          <button
            type="button"
            class="button"
            onClick={() => choose({ model: small.model, hub, device: undefined })}
          >
            {t.useCpu(small.title, bytes(small.size))}
          </button>
        )}
        <ServerButton />
      </div>
    </div>
  );
}
