// What every page does in the browser, with no trip to the server.
(() => {
  if (window.oracleReady) return;
  window.oracleReady = true;

  // Streamlit's sliders report only on release. This hands the main one's value, as it is dragged, to every
  // chart's "frame" parameter and to the finding, which already hold all the frames.
  const scrub = () => {
    const thumb = document.querySelector(".st-key-main [aria-valuetext]");
    if (!thumb) return;
    const frame = Number(thumb.getAttribute("aria-valuetext").replaceAll(",", ""));
    for (const input of document.querySelectorAll('.vega-bindings input[name="frame"]')) {
      if (input.value === String(frame)) continue;
      input.value = frame;
      input.dispatchEvent(new Event("input"));
    }
    const finding = document.querySelector(".finding[data-frames]");
    if (finding && finding.shownFrame !== frame) {
      finding.shownFrame = frame;
      const sentence = new Map(JSON.parse(finding.dataset.frames)).get(frame);
      // The server escaped these sentences, as it did the one that they replace.
      if (sentence) finding.innerHTML = sentence;
    }
  };
  new MutationObserver(scrub).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["aria-valuetext"],
  });

  addEventListener("click", ({ target }) => {
    if (!target.matches(".save-svg")) return;
    const charts = [...document.querySelectorAll(".stVegaLiteChart svg.marks")];
    const above = charts.findLast((svg) => svg.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING);
    if (!above) return;
    const copy = above.cloneNode(true);
    for (const unseen of copy.querySelectorAll('[opacity="0"]')) unseen.remove();
    const link = document.createElement("a");
    link.href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
    link.download = `${target.value}.svg`;
    link.click();
  });
})();
