// The plot of each player's winning chances, throw by throw.

const WIDTH = 360;
const HEIGHT = 150;
const LEFT = 34;
const MARGIN = 8;
const DASHES = ["none", "6 2", "9 2 2 2", "2 2"];

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Returns the function that moves the cursor. `onPick` hears of the throw that was pointed at.
export function drawChart(svg, report, board, mistakes, onPick) {
  const last = Math.max(report.throws.length, 1);
  const span = WIDTH - LEFT - MARGIN;
  const x = (number) => LEFT + (span * number) / last;
  const y = (chance) => MARGIN + (HEIGHT - 2 * MARGIN) * (1 - chance);

  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((chance) => [
    shape("path", { class: "grid", d: `M${LEFT},${y(chance)}h${span}` }),
    shape("text", { x: LEFT - 4, y: y(chance) + 3 }, `${100 * chance}%`),
  ]);
  const lines = report.corners.map((corner, player) =>
    shape("polyline", {
      points: report.chances.map((now, number) => `${x(number)},${y(now[player])}`).join(" "),
      stroke: board.colour(player),
      "stroke-dasharray": DASHES[corner],
    }),
  );
  const marks = mistakes.map(({ throw: number }) => {
    const { player } = report.throws[number - 1];
    const cy = y(report.chances[number][player]);
    return shape("circle", { cx: x(number), cy, r: 3, fill: board.colour(player) });
  });
  const cursor = shape("path", { class: "cursor" });
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  svg.replaceChildren(...grid, ...lines, ...marks, cursor);
  svg.onpointerdown = svg.onpointermove = (event) => {
    if (!event.buttons) return;
    const onScreen = new DOMPoint(event.clientX, event.clientY);
    const inChart = onScreen.matrixTransform(svg.getScreenCTM().inverse());
    onPick(Math.round(((inChart.x - LEFT) / span) * last));
  };
  return (number) => cursor.setAttribute("d", `M${x(number)},0v${HEIGHT}`);
}
