// The times that groups fell behind, and the story of each.

import { count, duration, time } from '../core/format.js';
import { t, translated } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { withQuery } from '../core/place.js';
import { html } from '../lib/preact.js';
import { Subject } from '../parts/audit.js';
import { Badge, Card, Command, Empty, Heading, Loaded, Stat } from '../parts/basics.js';
import { Events } from '../parts/events.js';
import { Evidence, findingTitle } from '../parts/findings.js';
import { NumberedPages, PAGE_SIZE, pageNumber, Table } from '../parts/table.js';

const cause = (incident) => (incident.cause ? findingTitle({ code: incident.cause }) : t('incident.no_cause'));
const lasted = ({ started_at: start, ended_at: end }) =>
  duration(Math.max(0, (end ? Date.parse(end) : Date.now()) - Date.parse(start)));
const State = ({ state }) => html`<${Badge} of="incident_${state}" tone=${state === 'open' ? 'critical' : ''} />`;

export const IncidentsPage = ({ name, query }) =>
  name
    ? html`<${Incident} id=${name} />`
    : html`<${Heading} title=${t('nav.incidents')} about=${t('incident.about')} /><${IncidentList} query=${query} />`;

/** Of one queue, if it is given. */
export function IncidentList({ queue, query }) {
  const incidents = useGet(withQuery('/incidents', { queue }), 5000);
  const page = pageNumber(query);
  const Cause = (incident) => html`
    <a href="#/incidents/${incident.id}"><b>${cause(incident)}</b></a><small class="clamped">${translated(incident, 'summary')}</small>`;
  const columns = [
    { label: t('incident.cause'), look: 'text', cell: Cause },
    { label: t('column.queue'), look: 'wraps', cell: Subject },
    { label: t('column.status'), cell: State },
    { label: t('incident.started'), look: 'number', cell: (incident) => time(incident.started_at) },
    { label: t('incident.lasted'), look: 'number', cell: lasted },
    ...['peak_lag', 'late', 'lost'].map((figure) => ({
      label: t(`incident.${figure}`),
      look: 'number',
      cell: (incident) => count(incident[figure]),
    })),
  ];
  const empty = html`<${Empty} title=${t('incident.empty')}><p>${t('incident.empty_hint')}</p><//>`;
  return html`
    <${Card} name="incidents">
      <${Loaded} from=${incidents}>${({ data }) => html`
        <${Table} columns=${columns} rows=${data.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)} keyOf=${(each) => each.id} toneOf=${(each) => (each.state === 'open' ? 'critical' : '')} empty=${empty} />
        <${NumberedPages} page=${page} total=${data.length} />`}
      <//>
    <//>`;
}

function Incident({ id }) {
  const found = useGet(`/incidents/${encodeURIComponent(id)}`, 5000);
  return html`
    <${Loaded} from=${found}>${(incident) => html`
      <${Heading} title=${html`<${Subject} ...${incident} /> · ${cause(incident)}`}><${State} state=${incident.state} /><//>
      <dl class="card stats">
        <${Stat} label=${t('incident.lasted')} value=${lasted(incident)} detail=${t('incident.from', { time: time(incident.started_at) })} />
        <${Stat} label=${t('incident.peak_lag')} value=${count(incident.peak_lag)} />
        <${Stat} label=${t('incident.late')} value=${count(incident.late)} detail=${t('incident.late_about')} />
        <${Stat} label=${t('incident.lost')} value=${count(incident.lost)} detail=${t('incident.lost_about')} tone=${incident.lost ? 'critical' : ''} />
        <${Stat} label=${t('tab.dead')} value=${count(incident.dead)} />
      </dl>
      <div class="split">
        <${Card} name="timeline" title=${t('incident.timeline')}><${Events} events=${incident.timeline} /><//>
        <${Card} title=${t('incident.cause')}>
          <div class="finding">
            <p>${translated(incident, 'summary')}</p>
            ${incident.finding && html`<${Evidence} of=${incident.finding.evidence} />`}
            <details class="evidence report"><summary>${t('incident.report')}</summary><${Command} text=${incident.markdown} /></details>
          </div>
        <//>
      </div>`}
    <//>`;
}
