// The rows that a group's charts draw.
import { isBehind } from '../parts/progress.js';

/** How far the projection reaches, as a share of the history shown. */
const LOOK_AHEAD = 0.3;

/** The server keeps points this far apart, up to these ages. A group at rest has one every 30 s, or less often among thousands. */
const TIERS = [
  { ageMs: 300_000, stepMs: 2000 },
  { ageMs: 7_200_000, stepMs: 30_000 },
  { ageMs: Infinity, stepMs: 300_000 },
];
const RESTING_STEP_MS = 60_000;

/** Its nulls break every line. */
const GAP = { lag: null, in_rate: null, out_rate: null, failure_rate: null, latency_ms: null };

/** Puts a gap wherever the server recorded nothing, as while it was down. */
function withGaps(rows) {
  const lastMs = rows.at(-1).atMs;
  const steps = rows.slice(1).map((row, index) => row.atMs - rows[index].atMs);
  const sampledEveryMs = Math.min(10_000, ...steps);
  return rows.flatMap((row, index) => {
    const { stepMs } = TIERS.find(({ ageMs }) => lastMs - row.atMs + sampledEveryMs < ageMs);
    const resting = row.lag === 0 && row.in_rate === 0 && row.out_rate === 0;
    const longestMs =
      Math.max(stepMs, sampledEveryMs, resting ? RESTING_STEP_MS : 0) + 2 * Math.max(2000, sampledEveryMs);
    const crossesTiers = TIERS.some(
      ({ ageMs }) => lastMs - row.atMs >= ageMs - sampledEveryMs && lastMs - row.atMs - steps[index] < ageMs,
    );
    return steps[index] > (crossesTiers ? 2 : 1) * longestMs ? [row, { ...GAP, atMs: row.atMs + 1 }] : [row];
  });
}

/** Where the lag goes from now if the rates hold, as far as zero. */
function projection(progress, nowMs, aheadMs) {
  const { lag, gap, growing, drain_eta_ms: etaMs } = progress;
  if (!isBehind(progress) || (etaMs == null && !growing)) return [];
  const reachMs = Math.max(1, Math.min(aheadMs, etaMs ?? aheadMs));
  return [
    {
      atMs: nowMs + reachMs,
      projected: etaMs == null ? lag + (Math.max(0, gap) * reachMs) / 1000 : Math.max(0, lag * (1 - reachMs / etaMs)),
    },
  ];
}

/** The history, then the present, which the history trails by up to one of its steps, then the projection. */
export function timeline(points, progress, progressAtMs) {
  const past = points.map((point) => ({
    ...point,
    atMs: Date.parse(point.at),
    latency_ms: point.latency_ms || undefined,
  }));
  const lastMs = past.at(-1).atMs;
  const stepMs = lastMs - (past.at(-2)?.atMs ?? lastMs - 1000);
  const nowMs = Math.min(Math.max(progressAtMs, lastMs + 1), lastMs + 2 * stepMs); // the browser's clock may be off
  const lag = progressAtMs > lastMs ? progress.lag : past.at(-1).lag;
  const ahead = projection({ ...progress, lag }, nowMs, (nowMs - past[0].atMs) * LOOK_AHEAD);
  return [...withGaps(past), { ...past.at(-1), atMs: nowMs, lag, projected: ahead.length ? lag : undefined }, ...ahead];
}
