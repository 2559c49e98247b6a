// The way that a group's messages take, with the link that the doctor blames.

import { count, duration, rate } from '../core/format.js';
import { t } from '../core/language.js';
import { html } from '../lib/preact.js';

export function Chain({ chain: { producers, disk, consumers, downstream, slow_link: slowLink }, working }) {
  const span = duration(downstream.service_ms || null);
  const percent = Math.round(downstream.failure_share * 100);
  const links = [
    ['producers', rate(producers.rate)],
    ['disk', t('chain.commit', { span: duration(disk.commit_ms) })],
    ['consumers', t('chain.working', { count: count(working), rate: rate(consumers.rate) })],
    ['downstream', percent ? t('chain.failing', { span, percent }) : span],
  ];
  return html`
    <ol class="chain">
      ${links.map(
        ([link, figure]) => html`
        <li class=${link === slowLink ? 'critical' : ''}>
          <small>${t(`chain.${link}`)}${link === slowLink && html` · <b>${t('chain.cause')}</b>`}</small>${figure}
        </li>`,
      )}
    </ol>`;
}
