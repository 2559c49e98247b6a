// Steps of an incident: what the doctor saw, and what the autopilot and people did.

import { time } from '../core/format.js';
import { t, translated } from '../core/language.js';
import { html } from '../lib/preact.js';
import { actionDetail, actionName, actorName } from './audit.js';

const TONES = {
  started: 'critical',
  no_cure: 'warning',
  applied: 'third',
  would_apply: 'third',
  kept: 'good',
  ended: 'good',
};

export const Events = ({ events }) => events.length > 0 && html`<ol class="events">${events.map(Event)}</ol>`;

function Event(step) {
  const byPerson = step.event === 'action';
  return html`
    <li class=${TONES[step.event]}>
      <time class="muted">${time(step.at)}</time>
      <div>
        <b>${byPerson ? actionName(step) : t(`event.${step.event}`)}</b>${byPerson && html`<span class="muted"> · ${actorName(step)}</span>`}
        <p>${byPerson ? actionDetail({ action: step.action, detail: step.change }) : translated(step, 'summary')}</p>
      </div>
    </li>`;
}
