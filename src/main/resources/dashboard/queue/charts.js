// A group's lag, rates and latency over time, marked with what operators and the autopilot did.

import { compact, count, duration, rate } from '../core/format.js';
import { t, word } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { linkHere, withQuery } from '../core/place.js';
import { html, useMemo } from '../lib/preact.js';
import { actionDetail, actionName } from '../parts/audit.js';
import { Card, Choices, Empty, Loaded } from '../parts/basics.js';
import { Chart } from '../parts/chart.js';
import { timeline } from './timeline.js';

const SPANS = { '5m': 300_000, '30m': 1_800_000, '2h': 7_200_000, '24h': 86_400_000 };
const DEFAULT_SPAN = '5m';

const MAX_LABEL_CHARS = 36;

export function Charts({ queue, progress, path, query, autopilot }) {
  const span = Object.hasOwn(SPANS, query.span ?? '') ? query.span : DEFAULT_SPAN;
  const history = useGet(`${path}/history?span=${span}`, null, progress);
  const audit = useGet(withQuery('/audit', { queue, limit: 100 }), 15_000);
  const byPeople = (audit.data?.data ?? [])
    .filter((entry) => (!entry.group || entry.group === progress.group) && !/^create|_cure$/.test(entry.action))
    .map((entry) => ({ atMs: Date.parse(entry.at), label: markLabel(entry) }));
  const byAutopilot = (autopilot?.history ?? [])
    .filter(({ event }) => event === 'applied' || event === 'taken_back')
    .map(({ at, event, cure }) => ({
      atMs: Date.parse(at),
      label: t(`autopilot.mark_${event}`, { cure: word(cure) }),
      tone: 'third',
    }));
  const marks = [...byPeople, ...byAutopilot].sort((a, b) => a.atMs - b.atMs);
  const options = Object.keys(SPANS).map((value) => ({ value, label: value, link: linkHere({ span: value }) }));
  return html`
    <${Card} name="charts" title=${t('chart.title')} tools=${html`<${Choices} look="spans" label=${t('chart.span')} options=${options} current=${span} />`}>
      <${Loaded} from=${history}>${({ data }) =>
        data.length
          ? html`<${Plots} points=${data} progress=${progress} marks=${marks} />`
          : html`<${Empty} title=${t('chart.empty')}><p>${t('chart.empty_hint')}</p><//>`}
      <//>
    <//>`;
}

/** An edit is known by what it set, as in "Prefetch: 76", if that is short. */
function markLabel(entry) {
  const detail = entry.action.startsWith('edit_') ? actionDetail(entry) : '';
  return detail && detail.length <= MAX_LABEL_CHARS ? detail : actionName(entry);
}

function Plots({ points, progress, marks }) {
  const progressAtMs = useMemo(() => Date.now(), [progress]);
  const rows = useMemo(() => timeline(points, progress, progressAtMs), [points, progress]);
  const timesMs = useMemo(() => rows.map((row) => row.atMs), [rows]);
  const line = (field, label, tone, style) => ({
    label: t(label),
    tone,
    values: rows.map((row) => row[field]),
    ...style,
  });
  const unlabelled = marks.map((mark) => ({ ...mark, label: '' }));
  return html`
    <${Chart} title=${t('column.lag')} height=${190} timesMs=${timesMs} marks=${marks} format=${count} tick=${compact}
      lines=${[line('lag', 'chart.waiting', 'first', { filled: true }), line('projected', 'chart.projected', 'first', { projected: true })]} />
    <${Chart} title=${t('chart.rates')} height=${130} timesMs=${timesMs} marks=${unlabelled} format=${rate} tick=${compact}
      lines=${[line('in_rate', 'column.in', 'second'), line('out_rate', 'column.out', 'first'), line('failure_rate', 'chart.failures', 'critical')]} />
    <${Chart} title=${t('column.latency')} height=${130} timesMs=${timesMs} marks=${unlabelled} format=${duration}
      lines=${[line('latency_ms', 'chart.service', 'third')]} />`;
}
