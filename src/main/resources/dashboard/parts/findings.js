// What the doctor says, and its fixes.

import { applyFix } from '../actions/fix.js';
import { t, translated } from '../core/language.js';
import { mayChange } from '../core/session.js';
import { html, useEffect, useState } from '../lib/preact.js';
import { Badge, Command, Facts } from './basics.js';
import { ActionButton } from './notice.js';

/** The doctor may reorder its fixes at any moment, and a click meant for the one before must not hit the new one. */
const SEEN_AFTER_MS = 700;

/** The same while only a fix's numbers change. */
const placeOf = ({ command }, index) => `${index} ${command.replace(/[\d.]+/g, '')}`;

export const findingTitle = ({ code }) => t(`finding.${code}`);

/** The first is the root cause, so only it starts open. */
export const Findings = ({ findings, folded }) =>
  findings.map(
    (finding, index) =>
      html`<${Finding} key="${finding.code} ${finding.queue} ${finding.group}" finding=${finding} leading=${index === 0 && !folded} />`,
  );

function Finding({ finding, leading }) {
  return html`
    <details class="finding ${finding.severity}" open=${leading}>
      <summary>
        <header>
          <${Badge} of=${finding.severity} tone=${finding.severity} />
          <b>${findingTitle(finding)}</b>
          <code>${finding.code}</code>
          <span class="more">${t('fix.count', { count: finding.actions.length })}</span>
        </header>
        <p>${translated(finding, 'summary')}</p>
      </summary>
      <ul class="fixes">
        ${finding.actions.map((action, index) => html`<${Fix} key=${placeOf(action, index)} action=${action} first=${leading && index === 0} />`)}
      </ul>
      <${Evidence} of=${finding.evidence} />
    </details>`;
}

export const Evidence = ({ of }) => html`
  <details class="evidence">
    <summary>${t('fix.evidence')}</summary>
    <${Facts} of=${Object.entries(of).map(([name, value]) => [html`<code>${name}</code>`, html`<code>${JSON.stringify(value)}</code>`])} />
  </details>`;

function Fix({ action, first }) {
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSeen(true), SEEN_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  const look = first && !action.destructive ? 'primary' : '';
  const label = action.destructive ? t('fix.review') : t('fix.apply');
  return html`
    <li>
      <div>${translated(action, 'description')}${action.command && html`<${Command} text=${action.command} />`}</div>
      ${action.request && mayChange() && html`<${ActionButton} look=${look} disabled=${!seen} run=${() => applyFix(action)}>${label}<//>`}
    </li>`;
}
