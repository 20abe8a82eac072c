// Saves a chart as SVG, with no trip to the server.
(() => {
  if (window.oracleSaves) return;
  window.oracleSaves = true;

  addEventListener("click", ({ target }) => {
    if (!target.matches(".save-svg")) return;
    const charts = [...document.querySelectorAll(".stVegaLiteChart svg.marks")];
    const above = charts.findLast((svg) => svg.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING);
    if (!above) return;
    const copy = above.cloneNode(true);
    // Vega names a gradient by the page's address, where a file cannot find it.
    for (const shaded of copy.querySelectorAll('[fill^="url("]')) {
      shaded.setAttribute("fill", shaded.getAttribute("fill").replace(/\(.*#/, "(#"));
    }
    const link = document.createElement("a");
    link.href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
    link.download = `${target.value}.svg`;
    link.click();
  });
})();
