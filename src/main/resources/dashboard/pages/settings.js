// The mq block, which all queues share.

import { edit } from '../actions/edit.js';
import { ask } from '../core/api.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { merge } from '../forms/draft.js';
import { FormPage } from '../forms/form-page.js';
import { lastValueWarning, policySections } from '../forms/queue-fields.js';
import { html } from '../lib/preact.js';
import { Heading, Loaded } from '../parts/basics.js';

const SHARED = [
  { path: 'enable', kind: 'switch' },
  { path: 'max_queue_count', kind: 'number', fallback: '100' },
  { path: 'regular_queue_retention_period', kind: 'duration', fallback: '7d' },
  { path: 'gc_interval', kind: 'duration', fallback: '1h' },
  { path: 'find_queue_retry_interval', kind: 'duration', fallback: '10s' },
];

const PATH = '/queues/config';
const KEY = 'template.key_expression';
const LAST_VALUE_KEY = 'message.from';

/** The API has a template for each kind, of which at most one is on. The form has a choice and one template. */
const AUTO_KIND = {
  path: 'auto_kind',
  kind: 'choice',
  choices: ['off', 'regular', 'lastvalue'],
  warning: (draft) => draft.auto_kind === 'lastvalue' && lastValueWarning(draft[KEY]),
  // A regular queue has no key unless it is given one.
  alsoSets: (kind, draft) =>
    kind !== 'lastvalue' && draft.auto_kind === 'lastvalue' && draft[KEY] === LAST_VALUE_KEY && { [KEY]: '' },
};

const inTemplate = (field) => ({
  ...field,
  name: field.path,
  sentAs: field.path,
  path: `template.${field.path}`,
  when: (draft) => draft.auto_kind !== 'off',
});

const sections = () => [
  { fields: SHARED },
  { title: t('section.auto_create'), fields: [AUTO_KIND] },
  ...policySections().map(({ title, fields }) => ({
    folded: true,
    title: t('section.of_template', { title }),
    fields: fields.map(inTemplate),
  })),
];

function formObject(settings) {
  const { regular, lastvalue } = settings.auto_create;
  return {
    ...settings,
    template: regular || lastvalue || {},
    auto_kind: (regular && 'regular') || (lastvalue && 'lastvalue') || 'off',
  };
}

/** The API replaces auto_create whole, so the edits go on top of what it is at this moment. */
async function save({ auto_kind: newKind, template: templateChanges, ...patch }) {
  if (newKind || templateChanges) {
    const now = formObject(await ask('GET', PATH));
    const chosen = (kind) => (newKind ?? now.auto_kind) === kind && merge(now.template, templateChanges ?? {});
    patch.auto_create = { regular: chosen('regular'), lastvalue: chosen('lastvalue') };
  }
  return edit(PATH, patch);
}

export function SettingsPage() {
  const settings = useGet(PATH, 5000);
  return html`
    <${Heading} title=${t('nav.settings')} about=${t('settings.about')} />
    <${Loaded} from=${settings}>${(loaded) => html`
      <${FormPage} sections=${sections()} object=${formObject(loaded)} action=${t('save')} save=${save} />`}
    <//>`;
}
