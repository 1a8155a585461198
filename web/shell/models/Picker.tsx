import type { ComponentChildren } from "preact";
import { choose } from "./actions";
import { choiceOfFiles, choiceOfFolder, nameOfFile } from "./choice";
import { t } from "./texts";

interface Props {
  what: "folder" | "file";
  /** The button's classes. */
  look: string;
  children: ComponentChildren;
}

/** Picks a folder, or a GGUF file in all its parts, and proposes the model in it. */
export function Picker({ what, look, children }: Props) {
  function propose(files: File[]) {
    if (what === "file") return choose(choiceOfFiles(files));
    const paths = files.map((file): [string, File] => [
      file.webkitRelativePath.replace(/^[^/]*\//, ""),
      file,
    ]);
    choose(choiceOfFolder(files[0].webkitRelativePath.split("/")[0], paths));
  }
  return (
    <label class={`button model-folder ${look}`}>
      {children}
      <input
        type="file"
        class="visually-hidden"
        multiple
        ref={(input) => void input?.toggleAttribute("webkitdirectory", what === "folder")}
        onChange={({ currentTarget: { files } }) => files?.length && propose([...files])}
      />
    </label>
  );
}

/** Goes on with a copy that was cut short. */
export function PickAgain({ model, file, look }: { model?: string; file?: string; look: string }) {
  const what = file && model?.startsWith(nameOfFile(file)) ? "file" : "folder";
  return (
    <Picker what={what} look={look}>
      {what === "file" ? t.fileAgain : t.folderAgain}
    </Picker>
  );
}
