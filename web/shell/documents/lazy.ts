import { signal } from "@preact/signals";

const loaded = signal<typeof import("./Viewer") | null>(null);

/** The viewer and the review, once they have come. The first visit does not download them. */
export function viewers() {
  if (!loaded.value) {
    import("./Viewer").then((module) => {
      loaded.value = module;
    }, console.error);
  }
  return loaded.value;
}
