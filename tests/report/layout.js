// Lists the text that is cut off, printed over other text, or broken within a number.
() => {
  const [faults, boxes, range] = [[], [], new Range()];
  // Numbers and short words. Only a long name may be broken.
  const WHOLE = /(?<!\w)(\d[\d,.]*\d|[A-Z][a-z]{2,12}(?!\w))/g;
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("the page is too wide");
  const shows = (part) => part.checkVisibility() && !part.closest(".unseen, select");
  const rects = () => [...range.getClientRects()].filter((x) => x.width > 0);
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode()); ) {
    const parent = text.parentElement;
    if (!text.data.trim() || !shows(parent)) continue;
    range.selectNodeContents(text);
    const lines = rects();
    const frame = parent.closest(".scroll, .edited, main").getBoundingClientRect();
    for (const { left, right, top, bottom, height } of lines) {
      if (left < frame.left - 1 || right > frame.right + 1 || bottom > frame.bottom + 1) {
        faults.push(`cut off: ${text.data}`);
      }
      // The bar lies over the page on purpose. A line's box is taller than its letters.
      if (parent.closest(".edited")) continue;
      boxes.push({ text, left, right, top: top + height / 6, bottom: bottom - height / 6 });
    }
    for (const found of lines.length > 1 ? text.data.matchAll(WHOLE) : []) {
      range.setStart(text, found.index);
      range.setEnd(text, found.index + found[0].length);
      if (rects().length > 1) faults.push(`broken: ${found[0]}`);
    }
  }
  for (const part of document.querySelectorAll("td, th, #matrix input, img, .scroll")) {
    const beyond = part.getBoundingClientRect().right > width + 1;
    if (shows(part) && (beyond || part.scrollWidth > part.clientWidth + 1)) {
      faults.push(`overflows: ${part.localName} ${part.value ?? part.textContent.trim().slice(0, 60)}`);
    }
  }
  boxes.sort((one, other) => one.top - other.top);
  boxes.forEach((one, at) => {
    for (let other; (other = boxes[++at]) && other.top < one.bottom; ) {
      const shared = Math.min(one.right, other.right) - Math.max(one.left, other.left);
      if (shared > 1 && one.text !== other.text) {
        faults.push(`overprinted: ${one.text.data} / ${other.text.data}`);
      }
    }
  });
  return [...new Set(faults)].slice(0, 8);
}
