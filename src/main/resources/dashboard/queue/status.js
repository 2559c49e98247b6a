// The cause and the fix beside the charts, then the detail behind them.

import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { withQuery } from '../core/place.js';
import { html } from '../lib/preact.js';
import { Card, Empty, Loaded } from '../parts/basics.js';
import { Findings } from '../parts/findings.js';
import { liveConsumers } from '../parts/progress.js';
import { Autopilot } from './autopilot.js';
import { Chain } from './chain.js';
import { Charts } from './charts.js';
import { Consumers } from './consumers.js';
import { Errors } from './errors.js';
import { Lanes } from './lanes.js';
import { Ledger } from './ledger.js';

export function Status(view) {
  const autopilot = useGet(`${view.path}/autopilot`, null, view.progress).data;
  return html`
  <div class="split">
    <div class="stack"><${Autopilot} ...${view} autopilot=${autopilot} /><${Diagnosis} ...${view} /></div>
    <${Charts} ...${view} autopilot=${autopilot} />
  </div>
  <${Lanes} ...${view} />
  <${Errors} ...${view} />
  <${Consumers} ...${view} />
  <${Ledger} ...${view} />`;
}

/** Advice about the whole server is on the overview. */
const bearsOnQueue = (finding) => finding.queue || finding.severity !== 'advice';

function Diagnosis({ queue, progress }) {
  const doctor = useGet(withQuery('/doctor', { queue, group: progress.group }), null, progress);
  const show = ({ data: findings, chains }) => html`
    ${chains.map((chain) => html`<${Chain} chain=${chain} working=${liveConsumers(progress)} />`)}
    ${
      findings.some(bearsOnQueue)
        ? html`<${Findings} findings=${findings.filter(bearsOnQueue)} />`
        : html`<${Empty} title=${t('status.healthy')}><p>${t('status.healthy_hint')}</p><//>`
    }`;
  return html`<${Card} name="findings" title=${t('status.diagnosis')}><${Loaded} from=${doctor}>${show}<//><//>`;
}
