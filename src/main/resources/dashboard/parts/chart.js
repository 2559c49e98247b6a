// One time chart, on uPlot. The legend shows the latest values, or those under the pointer in any chart of the page.

import { clock } from '../core/format.js';
import { language } from '../core/language.js';
import { useStore } from '../core/store.js';
import { colour, theme } from '../core/theme.js';
import { html, useLayoutEffect, useRef, useState } from '../lib/preact.js';
import uPlot from '../lib/uplot.js';

const font = (scale = 1) => `${11 * scale}px ${getComputedStyle(document.body).fontFamily}`;

/**
 * A line is {label, tone, values, filled, projected}, with a value for each of timesMs. It breaks at a null, and is drawn
 * on through an undefined.
 * A mark is {atMs, label, tone}. format spells a value in the legend, and tick on the axis.
 */
export function Chart({ title, timesMs, lines, marks, format, tick = format, height }) {
  const box = useRef(/** @type {HTMLElement} */ (null));
  const plot = useRef(/** @type {uPlot} */ (null));
  const latestMarks = useRef();
  const [pointed, setPointed] = useState(null);
  /** @type {uPlot.AlignedData} */
  const data = [timesMs, ...lines.map((line) => line.values)];
  latestMarks.current = marks;

  useLayoutEffect(() => {
    const hooks = {
      setCursor: [(self) => setPointed(self.cursor.idx)],
      draw: [(self) => drawMarks(self, latestMarks.current)],
    };
    plot.current = new uPlot(
      { ...options(lines, tick), width: box.current.clientWidth, height, hooks },
      data,
      box.current,
    );
    const sizes = new ResizeObserver(() => plot.current.setSize({ width: box.current.clientWidth, height }));
    sizes.observe(box.current);
    return () => {
      sizes.disconnect();
      plot.current.destroy();
    };
  }, [useStore(theme), useStore(language)]);
  useLayoutEffect(() => plot.current.setData(data), [timesMs, marks.length]);

  const shownOf = ({ values }) => (pointed == null ? values.findLast((value) => value != null) : values[pointed]);
  const entry = (line) => html`
    <span class="legend ${line.tone} ${line.projected ? 'projected' : ''}">
      ${line.label} ${!(line.projected && pointed == null) && html`<b>${format(shownOf(line))}</b>`}
    </span>`;
  const description = [
    title,
    ...marks
      .filter(({ atMs, label }) => label && atMs >= timesMs[0])
      .map(({ atMs, label }) => `${clock(atMs)} ${label}`),
  ].join('; ');
  return html`
    <figure class="chart">
      <figcaption>
        <h3>${title}</h3>
        ${timesMs[pointed] && html`<span class="muted">${clock(timesMs[pointed])}</span>`}
        ${lines.filter((line) => line.values.some((value) => value != null)).map(entry)}
      </figcaption>
      <div ref=${box} role="img" aria-label=${description} />
    </figure>`;
}

/** @returns {Omit<uPlot.Options, 'width' | 'height'>} */
function options(lines, tick) {
  const axis = { stroke: colour('muted'), font: font(), ticks: { show: false }, gap: 6 };
  const timeTicks = (_plot, ticks, _index, _space, stepMs) =>
    ticks.map((ms) => clock(ms, stepMs < 60_000 ? 'medium' : 'short'));
  return {
    ms: 1,
    padding: [16, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: 'page' } },
    scales: { y: { range: (_plot, _min, max) => [0, Math.max(1, max * 1.08)] } },
    axes: [
      { ...axis, size: 24, space: 84, grid: { show: false }, values: timeTicks },
      {
        ...axis,
        size: 58,
        space: 22,
        grid: { stroke: colour('line'), width: 1 },
        values: (_plot, ticks) => ticks.map((each) => tick(each)),
      },
    ],
    series: [{}, ...lines.map(series)],
  };
}

const series = ({ tone, filled, projected }) => ({
  stroke: colour(tone),
  fill: filled ? `${colour(tone)}1f` : undefined,
  dash: projected ? [4 * uPlot.pxRatio, 4 * uPlot.pxRatio] : undefined,
  width: 1.75,
  points: { show: false },
});

/** Every mark gets its line, and its label unless that would cover the one before. */
function drawMarks(plot, marks) {
  const { ctx, bbox } = plot;
  const pixel = uPlot.pxRatio;
  let freeFrom = 0;
  ctx.save();
  Object.assign(ctx, { font: font(pixel), textAlign: 'left', textBaseline: 'bottom' });
  for (const { atMs, label, tone = 'mark' } of marks) {
    ctx.fillStyle = colour(tone);
    const x = Math.round(plot.valToPos(atMs, 'x', true));
    if (x < bbox.left || x > bbox.left + bbox.width) continue;
    ctx.fillRect(x, bbox.top, pixel, bbox.height);
    const width = ctx.measureText(label).width;
    const left = Math.max(0, Math.min(x - width / 2, ctx.canvas.width - width));
    if (left >= freeFrom) {
      ctx.fillText(label, left, bbox.top - 2 * pixel);
      freeFrom = left + width + 6 * pixel;
    }
  }
  ctx.restore();
}
