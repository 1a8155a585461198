/** Copying a selection gives formulas and marked slips as the model wrote them. Each has its `data-source`. */

const DRAWN = "[data-source]";

const drawnAround = (node: Node) => (node instanceof Element ? node : node.parentElement)?.closest(DRAWN);

document.addEventListener("copy", (event) => {
  const selection = getSelection();
  if (!selection || selection.isCollapsed || (event.target as Element).matches?.("input, textarea")) return;
  const range = selection.getRangeAt(0).cloneRange();
  const [first, last] = [drawnAround(range.startContainer), drawnAround(range.endContainer)];
  if (first) range.setStartBefore(first);
  if (last) range.setEndAfter(last);

  const copy = document.createElement("div");
  copy.append(range.cloneContents());
  if (!copy.querySelector(DRAWN)) return;
  for (const drawn of copy.querySelectorAll<HTMLElement>(DRAWN)) {
    drawn.textContent = drawn.dataset.source ?? "";
    drawn.style.whiteSpace = "pre-wrap";
    drawn.classList.remove("long");
  }
  // Only what is laid out has the line breaks and tabs of its blocks and cells, and knows what can be selected.
  copy.style.cssText = "position: fixed; left: -200vw";
  document.body.append(copy);
  const controls = [...copy.querySelectorAll("*")].filter(
    (each) => getComputedStyle(each).userSelect === "none",
  );
  for (const control of controls) control.remove();
  // biome-ignore lint/performance/useDomNodeTextContent: the layout is what is wanted
  event.clipboardData?.setData("text/plain", copy.innerText);
  event.clipboardData?.setData("text/html", copy.innerHTML);
  copy.remove();
  event.preventDefault();
});
