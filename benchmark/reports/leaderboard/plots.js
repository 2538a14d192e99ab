const WIDTH = 440, HEIGHT = 280, LEFT = 48, RIGHT = 16, TOP = 10, BOTTOM = 42;

// Round ticks around the values, and the place of a value between `from` and `to`.
function axis(values, from, to, smallestStep) {
  const least = Math.min(...values), most = Math.max(...values);
  const rough = Math.max((most - least) / 5, smallestStep), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(least / step), count = Math.max(1, Math.ceil(most / step) - first);
  const ticks = Array.from({ length: count + 1 }, (_, k) => +((first + k) * step).toPrecision(6));
  return { ticks, place: (value) => from + ((value / step - first) / count) * (to - from) };
}

// A series has a label, a colour and points. With `log`, x is on a logarithmic scale.
function plot(series, xLabel, yLabel, log) {
  const scale = log ? Math.log10 : (x) => x;
  const points = series.flatMap((one) => one.points);
  if (!points.length) return null;
  const x = axis(points.map((p) => scale(p[0])), LEFT, WIDTH - RIGHT, 1);
  const y = axis(points.map((p) => p[1]), HEIGHT - BOTTOM, TOP, 0.001);
  const text = (content, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, content);
  const marks = (one) => {
    const places = one.points.map((p) => [x.place(scale(p[0])), y.place(p[1])]);
    return svg("g", { "data-row": one.number, fill: one.colour }, svg("title", {}, one.label),
      svg("polyline", { points: places.join(" "), fill: "none", stroke: one.colour, "stroke-width": 2 }),
      places.map(([cx, cy]) => svg("circle", { cx, cy, r: places.length > 1 ? 2 : 5 })));
  };
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${yLabel} by ${xLabel}` },
    y.ticks.map((tick) => svg("line", { class: "rule", x1: LEFT, x2: WIDTH - RIGHT, y1: y.place(tick), y2: y.place(tick) })),
    y.ticks.map((tick) => text(tick, { x: LEFT - 6, y: y.place(tick) + 4, "text-anchor": "end" })),
    x.ticks.map((tick) => text(log ? +(10 ** tick).toPrecision(1) : tick, { x: x.place(tick), y: HEIGHT - BOTTOM + 16 })),
    text(xLabel, { x: (WIDTH + LEFT) / 2, y: HEIGHT - 6 }),
    text(yLabel, { transform: `translate(11 ${(HEIGHT - BOTTOM) / 2}) rotate(-90)` }),
    series.map(marks));
}
