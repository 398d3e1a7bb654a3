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
  const shown = new ResizeObserver((entries) => {
    for (const { target, contentRect } of entries) {
      if (!contentRect.width) continue;
      shown.unobserve(target);
      masthead.draw(target, JSON.parse(target.nextElementSibling.textContent));
    }
  });
  document.querySelectorAll(".chart").forEach((chart) => shown.observe(chart));
}
