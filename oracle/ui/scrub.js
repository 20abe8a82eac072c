// Streamlit's sliders report only on release. While the main one is dragged, this hands its value to every
// chart's "frame" parameter and to the finding, which already hold all the frames.
(() => {
  if (window.scrubbing) return;
  window.scrubbing = true;
  const sync = () => {
    const thumb = document.querySelector(".st-key-main [aria-valuetext]");
    const shown = thumb ? Number(thumb.getAttribute("aria-valuetext").replaceAll(",", "")) : NaN;
    const frame = Number.isNaN(shown) ? "" : String(shown);
    for (const input of document.querySelectorAll('.vega-bindings input[name="frame"]')) {
      if (input.value === frame) continue;
      input.value = frame;
      input.dispatchEvent(new Event("input"));
    }
    for (const finding of document.querySelectorAll(".finding:has([data-frame])")) {
      const all = [...finding.children];
      const chosen = all.find((p) => Number(p.dataset.frame) === shown) ?? all[0];
      for (const p of all) p.hidden = p !== chosen;
    }
  };
  let due = false;
  new MutationObserver(() => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => {
      due = false;
      sync();
    });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["aria-valuetext"] });
})();
