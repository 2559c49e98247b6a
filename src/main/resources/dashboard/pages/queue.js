// One queue, seen through one of its groups.

import { groupPath, queuePath } from '../core/api.js';
import { count } from '../core/format.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { go, linkHere, queueLink } from '../core/place.js';
import { mayChange } from '../core/session.js';
import { html } from '../lib/preact.js';
import { AuditLog } from '../parts/audit.js';
import { Badge, Choices, Loaded } from '../parts/basics.js';
import { Holds } from '../parts/progress.js';
import { Controls } from '../queue/controls.js';
import { DeadLetters } from '../queue/dead-letters.js';
import { Groups } from '../queue/groups.js';
import { Policy } from '../queue/policy.js';
import { Search } from '../queue/search.js';
import { Status } from '../queue/status.js';
import { Vitals } from '../queue/vitals.js';
import { IncidentList } from './incidents.js';

const TABS = {
  status: Status,
  dead: DeadLetters,
  messages: Search,
  groups: Groups,
  incidents: IncidentList,
  changes: AuditLog,
};
const NEED_A_GROUP = ['status', 'dead'];

export function QueuePage({ name, query }) {
  const spec = useGet(queuePath(name), 10_000);
  const groups = useGet(`/progress?queue=${encodeURIComponent(name)}`, 2000);
  return html`
    <${Loaded} from=${spec}>${(loadedSpec) => html`
      <${Loaded} from=${groups}>${({ data }) => html`<${Queue} spec=${loadedSpec} groups=${data} query=${query} />`}<//>`}
    <//>`;
}

function Queue({ spec, groups, query }) {
  const queue = spec.name;
  // A link to a group that is gone must not put another group's controls under the user's hand.
  const progress =
    groups.find((each) => each.group === (query.group ?? 'default')) ?? (query.group ? undefined : groups[0]);
  const path = progress && groupPath(queue, progress.group);
  const tabs = Object.keys(TABS).filter((each) => progress || !NEED_A_GROUP.includes(each));
  const tab = tabs.includes(query.tab) ? query.tab : progress ? 'status' : 'groups';
  const amounts = { dead: progress?.dead_letters, groups: groups.length };
  const options = tabs.map((value) => ({
    value,
    label: html`${t(`tab.${value}`)}${amounts[value] > 0 && html`<span class="amount">${count(amounts[value])}</span>`}`,
    link: queueLink(queue, { group: query.group, tab: value }),
  }));
  return html`
    <header class="heading">
      <div class="subject">
        <h1>${queue}</h1>
        ${progress && groups.length > 1 && html`<${GroupChoice} groups=${groups} current=${progress.group} />`}
        <code class="muted">${spec.topic_filter}</code>
        ${spec.is_lastvalue && html`<${Badge} of="lastvalue" />`}
        ${spec.shed && html`<${Badge} of="shedding" tone="warning" />`}
        ${progress && html`<${Holds} progress=${progress} /><${Policy} queue=${queue} name=${progress.group} curing=${progress.cures.length > 0} />`}
      </div>
      <div class="buttons">
        ${progress && mayChange() && html`<${Controls} spec=${spec} progress=${progress} path=${path} />`}
        <a class="button" href="#/edit-queue/${queue}">${t('queue.settings')}</a>
      </div>
    </header>
    ${!progress && query.group && html`<p class="note warning">${t('queue.no_such_group', { group: query.group })}</p>`}
    ${progress && html`<${Vitals} progress=${progress} />`}
    <${Choices} look="tabs" label=${queue} options=${options} current=${tab} />
    <${TABS[tab]} key=${path} queue=${queue} spec=${spec} groups=${groups} progress=${progress} path=${path} query=${query} />`;
}

const GroupChoice = ({ groups, current }) => html`
  <select name="group" aria-label=${t('column.group')} value=${current} onChange=${(event) => go(linkHere({ group: event.target.value, cursor: null, page: null }))}>
    ${groups.map(({ group }) => html`<option value=${group}>@${group}</option>`)}
  </select>`;
