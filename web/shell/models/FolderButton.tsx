import type { ComponentChildren } from "preact";
import { choose } from "./actions";
import { choiceOfFolder } from "./choice";

/** Picks a folder, and proposes the model in it. `look` is the button's classes. */
export function FolderButton({ look, children }: { look: string; children: ComponentChildren }) {
  return (
    <label class={`button model-folder ${look}`}>
      {children}
      <input
        type="file"
        class="visually-hidden"
        ref={(input) => input?.setAttribute("webkitdirectory", "")}
        onChange={({ currentTarget: { files } }) => files?.length && choose(choiceOfFolder([...files]))}
      />
    </label>
  );
}
