// The levers that an operator pulls during an incident.

import { openEditor } from '../actions/edit.js';
import { openReset, undoLastReset } from '../actions/reset.js';
import { ask, change, queuePath } from '../core/api.js';
import { t } from '../core/language.js';
import { DEADLINE, EXPIRY, ORDER, RATE_LIMIT } from '../forms/group-fields.js';
import { SHEDDING } from '../forms/queue-fields.js';
import { html } from '../lib/preact.js';
import { ActionButton, announce } from '../parts/notice.js';

export function Controls({ spec, progress, path }) {
  const subject = `${spec.name}@${progress.group}`;
  const pauseOrResume = progress.paused ? 'resume' : 'pause';

  async function togglePause() {
    await change('POST', `${path}/${pauseOrResume}`);
    announce(t(`control.${pauseOrResume}_done`, { subject }));
  }
  function lever(name, fields, target = path, of = subject) {
    const open = async () => openEditor(`${t(name)} · ${of}`, target, await ask('GET', target), [{ fields }]);
    return html`<${ActionButton} run=${open}>${t(name)}<//>`;
  }
  return html`
    <${ActionButton} look=${progress.paused ? 'primary' : ''} run=${togglePause}>${t(`control.${pauseOrResume}`)}<//>
    <div class="joined levers">
      ${lever('control.deadline', DEADLINE)}
      ${lever('control.rate_limit', RATE_LIMIT)}
      ${lever('control.order', ORDER)}
      ${lever('control.expiry', EXPIRY)}
      ${lever('control.shedding', SHEDDING, queuePath(spec.name), spec.name)}
    </div>
    <div class="joined">
      <button onClick=${() => openReset(path, spec.partitions > 1)}>${t('control.reset')}</button>
      ${progress.undoable && html`<${ActionButton} run=${() => undoLastReset(path, progress)}>${t('control.undo')}<//>`}
    </div>`;
}
