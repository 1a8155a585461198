// A Vite plugin that writes licenses.txt: the licences and notices of all that the site really holds.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** What tools/wheels.py found in the files that are served beside the bundle. */
const RUNTIME = new URL("../.build/licenses.json", import.meta.url);
const LICENSE_FILE = /^(licen[sc]e|copying|notice|thirdpartynotices)/i;
const PACKAGE = /^\0?(.*\/node_modules\/(?:@[^/]+\/)?[^/]+)\/[^?]*/;

/** What a package's own files leave out. */
const NOTES = {
  katex:
    "The fonts are under the SIL Open Font License 1.1 (https://openfontlicense.org). Each file holds its notice.",
};

function entryOf(folder, modules) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => LICENSE_FILE.test(file));
  // Code that a package took from elsewhere has its notice in a comment, which minifying drops.
  const comments = [...modules].flatMap(
    (file) => readFileSync(file, "utf8").match(/\/\*[\s\S]*?\*\//g) ?? [],
  );
  const notices = new Set(comments.filter((comment) => /copyright (\(c\)|©|\d)|@license/i.test(comment)));
  const texts = [...files.sort().map((file) => readFileSync(join(folder, file), "utf8")), ...notices];
  if (!texts.length && !license) throw new Error(`${name} is bundled, and names no licence.`);
  return { name, version, license, texts: [...texts, NOTES[name] ?? ""] };
}

/** `worker` goes into each worker's build, which comes first, and `page` into the page's. */
export function licenses(runtime = RUNTIME) {
  const packages = new Map();
  const gather = (bundle) => {
    for (const id of Object.values(bundle).flatMap((chunk) => chunk.moduleIds ?? [])) {
      const [file, folder] = PACKAGE.exec(id) ?? [];
      if (folder) packages.set(folder, (packages.get(folder) ?? new Set()).add(file.replace("\0", "")));
    }
  };
  return {
    worker: () => ({ name: "tabthink-licenses", generateBundle: (_, bundle) => gather(bundle) }),
    page: {
      name: "tabthink-licenses",
      generateBundle(_, bundle) {
        gather(bundle);
        const bundled = [...packages].map(([folder, modules]) => entryOf(folder, modules));
        const entries = [...bundled, ...JSON.parse(readFileSync(runtime, "utf8"))];
        entries.sort((one, other) => one.name.localeCompare(other.name, "en"));
        const title = ({ name, version, license }) => `${name} ${version}${license ? ` (${license})` : ""}`;
        const sections = entries.map((entry) =>
          ["=".repeat(80), title(entry), ...entry.texts.map((text) => text.trim()).filter(Boolean)].join(
            "\n\n",
          ),
        );
        const parts = [
          "Tabthink includes the following software.",
          entries.map(title).join("\n"),
          ...sections,
        ];
        // A static host seldom names a text file's encoding, so the byte-order mark does.
        this.emitFile({ type: "asset", fileName: "licenses.txt", source: `\uFEFF${parts.join("\n\n")}\n` });
      },
    },
  };
}
