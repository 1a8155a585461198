// Vite plugins that make the site installable, storable and closed to foreign content.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { VitePWA } from "vite-plugin-pwa";

const SOURCE = new URL("../web/offline/", import.meta.url);
const ICONS = ["icon.svg", "icon-192.png", "icon-512.png"];

// HTML reads every line ending as a line feed.
const FRAME = readFileSync(new URL("../web/shell/run/frame.js", import.meta.url), "utf8").replaceAll(
  "\r\n",
  "\n",
);

const POLICY = {
  "default-src": "'self'",
  // The sandbox for code blocks inherits this policy beside its own. The hash and blob: are for its scripts.
  "script-src": `'self' 'wasm-unsafe-eval' blob: 'sha256-${createHash("sha256").update(FRAME).digest("base64")}'`,
  "worker-src": "'self' blob:",
  "frame-src": "'self' blob:",
  // KaTeX lays formulas out with style attributes.
  "style-src": "'self' 'unsafe-inline'",
  "img-src": "'self' data: blob:",
  "font-src": "'self' data:",
  // A hub redirects to a CDN of its choosing, and a user may name any mirror or server.
  "connect-src": "'self' https: http: blob: data:",
  "object-src": "'none'",
  "base-uri": "'none'",
  "form-action": "'none'",
};

function head() {
  const policy = Object.entries(POLICY).map((rule) => rule.join(" "));
  const meta = `<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}" />`;
  return {
    name: "tabthink-head",
    transformIndexHtml: (html) => ({
      // After the charset, which must come early, and before all that the policy governs.
      html: html.replace(/<meta charset[^>]*>/, (charset) => `${charset}\n    ${meta}`),
      tags: [
        { tag: "link", attrs: { rel: "icon", href: "./icon.svg" }, injectTo: "head" },
        { tag: "link", attrs: { rel: "apple-touch-icon", href: "./icon-192.png" }, injectTo: "head" },
      ],
    }),
    generateBundle() {
      for (const fileName of ICONS) {
        this.emitFile({ type: "asset", fileName, source: readFileSync(new URL(fileName, SOURCE)) });
      }
    },
  };
}

export function pwa(dist) {
  const seal = (entry) => {
    const hash = createHash("sha256").update(readFileSync(join(dist, entry.url)));
    return { ...entry, revision: null, integrity: `sha256-${hash.digest("base64")}` };
  };
  return [
    head(),
    VitePWA({
      strategies: "injectManifest",
      srcDir: "offline",
      filename: "sw.ts",
      injectRegister: false,
      includeManifestIcons: false,
      injectManifest: {
        rollupFormat: "iife",
        globPatterns: ["**/*"],
        // A mirror may be copied to hub/. Every browser that runs the site takes the WOFF2 fonts.
        globIgnores: ["hub/**", "**/*.{map,ttf,woff}"],
        maximumFileSizeToCacheInBytes: 100e6,
        manifestTransforms: [(entries) => ({ manifest: entries.map(seal) })],
      },
      manifest: {
        name: "Tabthink",
        short_name: "Tabthink",
        description: "A reasoning model that runs in your browser tab, offline and in private.",
        background_color: "#fbfaf7",
        theme_color: "#fbfaf7",
        icons: [192, 512].flatMap((size) =>
          ["any", "maskable"].map((purpose) => ({
            src: `icon-${size}.png`,
            sizes: `${size}x${size}`,
            type: "image/png",
            purpose,
          })),
        ),
      },
    }),
  ];
}
