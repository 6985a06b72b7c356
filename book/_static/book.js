// Code and output that scroll sideways must be reachable by keyboard. The theme decides which do
// by measuring them once, which misses those in a folded solution, so all of them stay focusable.
addEventListener("DOMContentLoaded", () => {
  const keep = (box) => box.tabIndex === 0 || (box.tabIndex = 0);
  const watcher = new MutationObserver((changes) => changes.forEach(({ target }) => keep(target)));
  for (const box of document.querySelectorAll("article pre, article .output:has(> div > table)")) {
    keep(box);
    watcher.observe(box, { attributeFilter: ["tabindex"] });
  }
});
