// Lists the texts of an SVG figure that leave it or meet, allowing for those that are turned.
() => {
  const frame = document.documentElement.getBoundingClientRect();
  const texts = [...document.querySelectorAll("text")].map((text) => {
    const { x, y, width, height } = text.getBBox();
    // A line's box is taller than its letters.
    const [top, bottom] = [y + height / 5, y + height * 0.8];
    const corners = [[x, top], [x + width, top], [x + width, bottom], [x, bottom]];
    const placed = corners.map((at) => new DOMPoint(...at).matrixTransform(text.getScreenCTM()));
    return { words: text.textContent, corners: placed };
  });
  // Two rectangles are apart if the direction of some side separates them.
  const areApart = (one, other) =>
    [one, other].some((box) =>
      [1, 3].some((at) => {
        const along = ({ x, y }) => x * (box[at].x - box[0].x) + y * (box[at].y - box[0].y);
        const [a, b] = [one.map(along), other.map(along)];
        return Math.max(...a) <= Math.min(...b) || Math.max(...b) <= Math.min(...a);
      }),
    );
  const outside = ({ x, y }) => x < -1 || y < -1 || x > frame.right + 1 || y > frame.bottom + 1;
  const faults = texts.flatMap((one, at) => [
    ...(one.corners.some(outside) ? [`cut off: ${one.words}`] : []),
    ...texts
      .slice(at + 1)
      .filter((other) => !areApart(one.corners, other.corners))
      .map((other) => `overprinted: ${one.words} / ${other.words}`),
  ]);
  return texts.length ? faults : ["no text"];
}
