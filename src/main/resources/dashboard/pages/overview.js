// Every queue's groups, the worst first.

import { bytes, count, duration, percent, rate, seconds } from '../core/format.js';
import { t, translated } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { queueLink, withQuery } from '../core/place.js';
import { mayChange } from '../core/session.js';
import { html, useRef } from '../lib/preact.js';
import { FiringAlerts } from '../parts/alerts.js';
import { Badge, Card, Command, Empty, Filter, Heading, Loaded, Stat } from '../parts/basics.js';
import { Findings, findingTitle } from '../parts/findings.js';
import { drainTime, Holds, isBehind, oldestAge } from '../parts/progress.js';
import { Sparkline } from '../parts/sparkline.js';
import { NumberedPages, PAGE_SIZE, pageNumber, Table } from '../parts/table.js';

const SEVERITIES = ['advice', 'warning', 'critical'];
const severity = (row) => SEVERITIES.indexOf(row.finding?.severity);
const needsAttention = (row) => severity(row) > 0;

/** Healthy rows go by name, so that they hold still under the pointer. */
const names = new Intl.Collator('en', { numeric: true });
const backlog = (row) => (isBehind(row) ? row.lag : 0);
const worstFirst = (a, b) => severity(b) - severity(a) || backlog(b) - backlog(a) || names.compare(a.queue, b.queue);

export function OverviewPage({ query }) {
  const overview = useGet(withQuery('/overview', { limit: PAGE_SIZE, page: pageNumber(query), search: query.q }), 2000);
  // The last rows stay while those of another page or search load.
  const last = useRef();
  last.current = overview.data ?? last.current;
  function show({ queues, groups, findings, alerts, disk, totals, meta }) {
    const ofServer = findings.filter((finding) => !finding.queue);
    return html`
      <${Totals} totals=${totals} disk=${disk} groups=${groups} />
      <${FiringAlerts} alerts=${alerts} total=${totals.alerts} />
      ${ofServer.length > 0 && html`<${Card} name="findings"><${Findings} findings=${ofServer} folded /><//>`}
      <${Groups} rows=${rowsOf(groups, queues, findings)} meta=${meta} filtered=${Boolean(query.q)} />`;
  }
  return html`
    <${Heading} title=${t('nav.queues')}>
      <${Filter} label=${t('overview.filter')} value=${query.q} />
      ${mayChange() && html`<a class="button primary" href="#/new-queue">${t('queue.new')}</a>`}
    <//>
    <${Loaded} from=${{ ...overview, data: last.current }}>${show}<//>`;
}

/** A queue with no group gets a row too. */
function rowsOf(groups, queues, findings) {
  const byName = new Map(queues.map((each) => [each.queue, each]));
  const read = new Set(groups.map((row) => row.queue));
  const unread = queues
    .filter((each) => !read.has(each.queue))
    .map((each) => ({ ...each, sparkline: [], finding: findings.find((finding) => finding.queue === each.queue) }));
  return [...groups.map((row) => ({ ...byName.get(row.queue), ...row })), ...unread].sort(worstFirst);
}

function Totals({ totals, disk, groups }) {
  const spanMs = Math.max(0, ...groups.flatMap((each) => [each.in_rate_span_ms, each.out_rate_span_ms]));
  const covering = spanMs > 0 && t('overview.all_groups', { span: seconds(spanMs) });
  const tone = totals.critical ? 'critical' : totals.warning ? 'warning' : 'good';
  const oldestMs = totals.oldest_age_ms;
  return html`
    <dl class="card stats">
      <${Stat} label=${t('overview.attention')} value=${count(totals.warning + totals.critical)} tone=${tone} detail=${t('overview.of_groups', { count: totals.groups })} />
      <${Stat} label=${t('overview.total_lag')} value=${count(totals.lag)} detail=${oldestMs > 0 && t('overview.oldest', { age: duration(oldestMs) })} />
      <${Stat} label=${t('column.in')} value=${rate(totals.in_rate)} detail=${covering} />
      <${Stat} label=${t('column.out')} value=${rate(totals.out_rate)} detail=${covering} />
      <${Stat} label=${t('tab.dead')} value=${count(totals.dead_letters)} />
      <${Stat} label=${t('overview.disk')} value=${bytes(disk.free_bytes)} tone=${disk.free_bytes < 2 * disk.min_free_bytes ? 'critical' : ''}
        detail=${disk.min_free_bytes > 0 && t('overview.disk_floor', { size: bytes(disk.min_free_bytes) })} />
    </dl>`;
}

function Groups({ rows, meta, filtered }) {
  const columns = [
    { label: t('column.queue'), look: 'name', cell: Name },
    { label: t('column.lag'), look: 'number strong', cell: (row) => count(row.lag) },
    { label: t('column.trend'), look: 'trend', cell: (row) => html`<${Sparkline} values=${row.sparkline} />` },
    { label: t('column.oldest'), look: 'number', cell: oldestAge },
    { label: t('column.in'), look: 'number', cell: (row) => rate(row.in_rate) },
    { label: t('column.out'), look: 'number', cell: (row) => rate(row.out_rate) },
    { label: t('column.drain'), look: 'number', cell: drainTime },
    ...(rows.some((row) => row.deadline_ms)
      ? [{ label: t('deadline.on_time'), look: 'number', cell: (row) => percent(row.on_time) }]
      : []),
    { label: t('column.finding'), look: 'text', cell: Diagnosis },
  ];
  const empty = filtered
    ? html`<${Empty} title=${t('overview.no_match')} />`
    : html`
      <${Empty} title=${t('overview.empty')}>
        <p>${t('overview.empty_hint')}</p>
        <${Command} text="sluice queue create jobs --filter 'jobs/#'" />
      <//>`;
  return html`
    <${Card} name="groups">
      <${Table} columns=${columns} rows=${rows} empty=${empty}
        keyOf=${(row) => `${row.queue} ${row.group}`} toneOf=${(row) => (needsAttention(row) ? row.finding.severity : '')} />
      <${NumberedPages} page=${meta.page} total=${meta.count} />
    <//>`;
}

const Name = ({ queue, group, topic_filter: filter, is_lastvalue: lastValue }) => html`
  <a href=${queueLink(queue, { group })}>${queue}${group && group !== 'default' && html`<span class="muted"> @${group}</span>`}</a>
  <small><code>${filter}</code>${lastValue && html` <${Badge} of="lastvalue" />`}</small>`;

function Diagnosis(row) {
  const { group, finding } = row;
  if (!finding)
    return html`<${Holds} progress=${row} /><span class="muted">${t(group ? 'overview.no_finding' : 'queue.no_groups')}</span>`;
  return html`
    <${Badge} of=${finding.severity} tone=${finding.severity} /><${Holds} progress=${row} /><b>${findingTitle(finding)}</b>
    <small class="clamped">${translated(finding, 'summary')}</small>`;
}
