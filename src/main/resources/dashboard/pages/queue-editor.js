// Creates a queue, or changes one.

import { edit } from '../actions/edit.js';
import { deleteQueue, purgeQueue } from '../actions/remove.js';
import { change, queuePath } from '../core/api.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { go, queueLink } from '../core/place.js';
import { mayChange } from '../core/session.js';
import { FormPage } from '../forms/form-page.js';
import { identity, newQueueSections, policySections } from '../forms/queue-fields.js';
import { html } from '../lib/preact.js';
import { Heading, Loaded } from '../parts/basics.js';
import { ActionButton } from '../parts/notice.js';

export function NewQueuePage() {
  async function create({ kind, ...fields }, draft) {
    const queue = await change('POST', '/queues', { ...fields, is_lastvalue: draft.kind === 'lastvalue' });
    go(queueLink(queue.name));
  }
  return html`
    <${Heading} title=${t('queue.new')} about=${t('queue.about')} />
    <${FormPage} sections=${newQueueSections()} object=${{}} action=${t('create')} save=${create}>
      <a class="button" href="#/">${t('cancel')}</a>
    <//>`;
}

export function EditQueuePage({ name }) {
  const queue = useGet(queuePath(name), 5000);
  const save = async (patch) => (await edit(queuePath(name), patch)) && go(queueLink(name));
  return html`
    <${Heading} title=${html`<a href=${queueLink(name)}>${name}</a> · ${t('queue.settings')}`}>
      ${
        mayChange() &&
        queue.data &&
        html`
        <${ActionButton} look="risky" run=${() => purgeQueue(name)}>${t('queue.purge')}<//>
        <${ActionButton} look="risky" run=${() => deleteQueue(name)}>${t('queue.delete')}<//>`
      }
    <//>
    <${Loaded} from=${queue}>${(spec) => html`
      <${FormPage} sections=${[{ fields: identity(true) }, ...policySections()]} action=${t('save')} save=${save}
        object=${{ ...spec, kind: spec.is_lastvalue ? 'lastvalue' : 'regular' }}>
        <a class="button" href=${queueLink(name)}>${t('cancel')}</a>
      <//>`}
    <//>`;
}
