// Draws each chart of the page. Other scripts may call masthead.draw(element, specification) to redraw one.
"use strict";
window.masthead = {
  async draw(element, specification) {
    element.drawn?.finalize();
    // `ast` interprets Vega's expressions, since the page's policy forbids compiling them.
    const options = { mode: "vega-lite", ast: true, actions: false, renderer: "svg", tooltip: { theme: "custom" } };
    element.drawn = await vegaEmbed(element, specification, options);
  },
};
{
  // A chart takes its width from the page, so one that is folded away waits until it is shown.
  const drawOnceShown = (chart) => {
    if (!chart.clientWidth) return;
    hidden.unobserve(chart);
    masthead.draw(chart, JSON.parse(chart.nextElementSibling.textContent));
  };
  const hidden = new ResizeObserver((entries) => entries.forEach(({ target }) => drawOnceShown(target)));
  for (const chart of document.querySelectorAll(".chart")) {
    hidden.observe(chart);
    drawOnceShown(chart);
  }
}
