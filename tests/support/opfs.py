"""Reads the browser's file system from a page, apart from the product's own code."""

_FILES = """async () => {
    const found = {};
    async function walk(folder, path) {
        for await (const [name, entry] of folder) {
            if (entry.kind === "directory") await walk(entry, `${path}${name}/`);
            else {
                const data = await (await entry.getFile()).arrayBuffer();
                const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", data));
                const hex = Array.from(hash, byte => byte.toString(16).padStart(2, "0")).join("");
                found[path + name] = [data.byteLength, hex];
            }
        }
    }
    await walk(await navigator.storage.getDirectory(), "");
    return found;
}"""


def stored_files(page):
    """`{path: [size, SHA-256]}`."""
    return page.evaluate(_FILES)


def stored_weights(page):
    """`[size, SHA-256]` of each ONNX file."""
    return [facts for path, facts in stored_files(page).items() if path.endswith(".onnx")]
