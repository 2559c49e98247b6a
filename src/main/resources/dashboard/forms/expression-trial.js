// Tries an expression, as it is typed, on a sample message that the user can edit.

import { ask } from '../core/api.js';
import { time } from '../core/format.js';
import { t, translated } from '../core/language.js';
import { useAnswer } from '../core/loading.js';
import { store, useStore } from '../core/store.js';
import { html } from '../lib/preact.js';

const sample = store({
  topic: 'device/meter-7/telemetry',
  clientid: 'meter-7',
  payload: '{"device_id": "meter-7", "seq": 42, "ts": "2026-03-02T09:15:00+08:00"}',
  properties: 'sluice-key=order-1001',
});

/** From lines of name=value. */
const userProperties = (text) =>
  Object.fromEntries([...text.matchAll(/^(.+?)=(.*)$/gm)].map(([, name, value]) => [name.trim(), value.trim()]));

export function ExpressionTrial({ expression, asTime }) {
  const { properties, ...message } = useStore(sample);
  const trial = { expression, as_time: asTime, ...message, user_properties: userProperties(properties) };
  const { data, error } = useAnswer(expression ? trial : null, (body) => ask('POST', '/expression', body));
  if (!expression) return null;
  const problem = error?.message ?? (data && translated(data, 'error'));
  const result =
    data &&
    (data.result
      ? html`${t('trial.gives')} <code>${asTime ? time(data.result) : data.result}</code>`
      : t('trial.nothing'));
  return html`<output class="trial ${problem ? 'critical' : ''}">${problem ?? result ?? '…'}</output>`;
}

export function SampleMessage() {
  const message = useStore(sample);
  const edit = (part) => ({
    id: `sample-${part}`,
    value: message[part],
    spellcheck: false,
    onInput: (event) => sample.set({ ...message, [part]: event.target.value }),
  });
  return html`
    <aside class="card sample">
      <h2>${t('trial.title')}</h2>
      <p class="muted">${t('trial.about')}</p>
      <div class="field"><label for="sample-topic">${t('message.topic')}</label><input ...${edit('topic')} /></div>
      <div class="field"><label for="sample-clientid">${t('message.client')}</label><input ...${edit('clientid')} /></div>
      <div class="field"><label for="sample-payload">${t('message.payload')}</label><textarea rows="6" ...${edit('payload')} /></div>
      <div class="field"><label for="sample-properties">${t('trial.properties')}</label><textarea rows="2" ...${edit('properties')} /></div>
    </aside>`;
}
