// The cures that the autopilot has in force on a group, and its latest steps.

import { time } from '../core/format.js';
import { t, word } from '../core/language.js';
import { queueLink } from '../core/place.js';
import { html } from '../lib/preact.js';
import { Card } from '../parts/basics.js';
import { describeChange } from '../parts/change.js';
import { Events } from '../parts/events.js';
import { findingTitle } from '../parts/findings.js';

const SHOWN_STEPS = 2;

/** Older steps are in the incident's timeline, and would push the diagnosis down. */
const RECENT_MS = 900_000;

export function Autopilot({ queue, progress, autopilot }) {
  const { active = [], history = [] } = autopilot ?? {};
  const recent = history.filter(({ at }) => Date.now() - Date.parse(at) < RECENT_MS).slice(0, SHOWN_STEPS);
  if (!active.length && !recent.length) return null;
  const tools = html`<a href=${queueLink(queue, { group: progress.group, tab: 'incidents' })}>${t('autopilot.all_steps')}</a>`;
  return html`
    <${Card} name="autopilot" title=${t('autopilot.title')} tools=${tools}>
      ${active.length > 0 && html`<ul class="cures">${active.map(ActiveCure)}</ul>`}
      <${Events} events=${recent} />
    <//>`;
}

const ActiveCure = ({ cure, finding, since, change }) => html`
  <li>
    <span class="badge good">${t('autopilot.active')}</span> <b>${word(cure)}</b> ${describeChange(change, true)}
    <small>${t('autopilot.since', { time: time(since), finding: findingTitle({ code: finding }) })}</small>
  </li>`;
