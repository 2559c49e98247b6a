// Shows fields, as draft.js describes them. One with no label of its own has the strings field.<name> and hint.<name>.
import { html, useState } from '../lib/preact.js';
import { optional, t, translated, word } from '../core/language.js';
import { draftOf, isShown, patchOf } from './draft.js';
import { ExpressionTrial } from './expression-trial.js';

export const fieldsOf = (sections) => sections.flatMap((section) => section.fields);

/** A form's state. It starts from the object as it first was, whatever is loaded later. */
export function useForm(fields, object) {
  const [before] = useState(() => draftOf(fields, object));
  const [draft, setDraft] = useState(before);
  return {
    draft,
    set: (path, input) => setDraft((last) => ({ ...last, [path]: input })),
    patch: () => patchOf(fields, draft, before),
  };
}

/** The server starts a refusal with the path of the field at fault. */
export const Fields = ({ fields, form, error }) => html`
  <div class="fields">
    ${fields.filter((field) => isShown(field, form.draft)).map((field) => html`
      <${Field} key=${field.path} field=${field} form=${form} invalid=${error?.message.startsWith(`${field.path}:`)} />`)}
  </div>`;

/** A section is {title, fields}. */
export const Sections = ({ sections, form, error }) =>
  sections.filter(({ fields }) => fields.some((field) => isShown(field, form.draft))).map(({ title, fields }) => html`
    <fieldset key=${title}><legend>${title}</legend><${Fields} fields=${fields} form=${form} error=${error} /></fieldset>`);

function Field({ field, form, invalid }) {
  const { path, kind, name = path } = field;
  const value = form.draft[path];
  const hint = (kind === 'choice' && optional(`hint.${name}.${value}`)) || translated(field, 'hint') || optional(`hint.${name}`);
  const shared = { id: path, name: path, disabled: field.fixed, 'aria-describedby': hint && `${path}-hint`, 'aria-invalid': invalid ? 'true' : null };
  const onInput = (event) => form.set(path, event.target.value);
  const label = html`<label for=${path}>${translated(field, 'label') ?? t(`field.${name}`)}</label>`;
  const help = hint && html`<small id="${path}-hint">${hint}</small>`;

  if (kind === 'switch' || kind === 'feature') {
    return html`
      <div class="field switch">
        <input type="checkbox" ...${shared} checked=${value} onChange=${(event) => form.set(path, event.target.checked)} />
        ${label}${help}
      </div>`;
  }
  const control = kind === 'choice'
    ? html`<select ...${shared} value=${value} onChange=${onInput}>${field.choices.map((each) => html`<option value=${each}>${word(each)}</option>`)}</select>`
    : html`<input ...${shared} value=${value} placeholder=${field.fallback === 'infinity' ? t('unlimited') : field.fallback} required=${field.required} autocomplete="off" autocapitalize="none" spellcheck=${false} onInput=${onInput} />`;
  return html`
    <div class="field ${kind} ${field.warning ? 'wide' : ''}">
      ${label}${control}${help}
      ${kind === 'expression' && html`<${ExpressionTrial} expression=${value.trim()} />`}
      ${field.warning?.(form.draft) && html`<p class="note warning">${field.warning(form.draft)}</p>`}
    </div>`;
}
