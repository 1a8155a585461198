/** The text of a drawn table's cells: without Markdown's marks, and with formulas and slips as the model wrote them. */
export function cellsOf(holder: HTMLElement): string[][] {
  const copy = holder.cloneNode(true) as HTMLElement;
  for (const drawn of copy.querySelectorAll<HTMLElement>("[data-source]"))
    drawn.textContent = drawn.dataset.source ?? "";
  for (const lineBreak of copy.querySelectorAll("br")) lineBreak.replaceWith("\n");
  return [...copy.querySelectorAll("tr")].map((row) => [...row.cells].map((cell) => cell.textContent ?? ""));
}
