// What axe-core and a ruler find wrong with the open page and its preview, one line for each.
async (width) => {
  const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
  const audit = async (view, widest) => {
    if (!view.axe) view.loadAxe();
    const options = { runOnly, iframes: false, preload: false, resultTypes: ["violations"] };
    const { violations, passes } = await view.axe.run(view.document, options);
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
    if (!passes.some(({ id }) => id === "color-contrast")) found.push("axe has measured no contrast");
    const { scrollWidth } = view.document.documentElement;
    if (scrollWidth > widest) found.push(`${view.document.title} is ${scrollWidth} pixels wide in ${widest}`);
    return found;
  };

  const found = await audit(window, width);
  const frame = document.querySelector("#preview");
  if (!frame) return found;

  // axe cannot run in the sandbox, so it gets a copy without one.
  const copy = document.createElement("iframe");
  copy.srcdoc = frame.srcdoc;
  copy.style.height = frame.style.height;
  await new Promise((loaded) => {
    copy.addEventListener("load", loaded);
    frame.after(copy);
  });
  found.push(...(await audit(copy.contentWindow, copy.clientWidth)));
  copy.remove();
  return found;
}
