// Shows fields, as draft.js describes them. One with no label of its own has the strings field.<name> and hint.<name>.

import { ZONE } from '../core/format.js';
import { optional, t, translated, word } from '../core/language.js';
import { html, useEffect, useRef } from '../lib/preact.js';
import { isShown } from './draft.js';
import { ExpressionTrial } from './expression-trial.js';

export const fieldsOf = (sections) => sections.flatMap((section) => section.fields);

export const Fields = ({ fields, form }) => html`
  <div class="fields">
    ${fields.filter((field) => isShown(field, form.draft)).map((field) => html`<${Field} key=${field.path} field=${field} form=${form} />`)}
  </div>`;

/** A section is {title, fields, folded}. */
export const Sections = ({ sections, form }) =>
  sections
    .filter(({ fields }) => fields.some((field) => isShown(field, form.draft)))
    .map(({ title, fields, folded }) =>
      folded
        ? html`<details key=${title} class="section"><summary>${title}</summary><${Fields} fields=${fields} form=${form} /></details>`
        : html`<fieldset key=${title} class="section"><legend>${title}</legend><${Fields} fields=${fields} form=${form} /></fieldset>`,
    );

export const folded = (sections) => sections.map((section) => ({ ...section, folded: true }));

function hintOf(field, value) {
  const { kind, name = field.path } = field;
  const hint =
    (kind === 'choice' && optional(`hint.${name}.${value}`)) || translated(field, 'hint') || optional(`hint.${name}`);
  return kind === 'moment' ? `${hint ?? ''} ${t('hint.zone', { zone: ZONE })}` : hint;
}

function Field({ field, form }) {
  const { path, kind, name = path } = field;
  const value = form.draft[path];
  const fault = form.fault?.path === path ? form.fault : null;
  const box = useRef(/** @type {HTMLElement} */ (null));
  useEffect(() => {
    if (!fault?.takesFocus) return;
    box.current.closest('details')?.setAttribute('open', '');
    box.current.querySelector('input')?.focus();
  }, [fault]);

  const shared = {
    id: path,
    name: path,
    disabled: field.fixed,
    'aria-describedby': `${path}-hint`,
    'aria-invalid': fault ? 'true' : null,
  };
  const label = html`<label for=${path} id="${path}-label">${translated(field, 'label') ?? t(`field.${name}`)}</label>`;
  const help = fault
    ? html`<small id="${path}-hint" class="fault" role="alert">${fault.error.problem}</small>`
    : html`<small id="${path}-hint">${hintOf(field, value)}</small>`;

  if (kind === 'switch' || kind === 'feature') {
    return html`
      <div class="field switch" ref=${box}>
        <input type="checkbox" ...${shared} checked=${value} onChange=${(event) => form.set(field, event.target.checked)} />
        ${label}${help}
      </div>`;
  }
  const Control = { choice: Choice, choices: CheckBoxes }[kind] ?? TextInput;
  return html`
    <div class="field ${kind} ${field.warning?.(form.draft) ? 'wide' : ''}" ref=${box}>
      ${label}<${Control} field=${field} value=${value} set=${(input) => form.set(field, input)} shared=${shared} />${help}
      ${kind === 'expression' && html`<${ExpressionTrial} expression=${value.trim()} asTime=${name === 'time_expression'} />`}
      ${field.warning?.(form.draft) && html`<p class="note warning">${field.warning(form.draft)}</p>`}
    </div>`;
}

const TextInput = ({ field: { fallback, required }, value, set, shared }) => html`
  <input ...${shared} value=${value} placeholder=${optional(`fallback.${fallback}`) ?? fallback} aria-required=${required}
    autocomplete="off" autocapitalize="none" spellcheck=${false} onInput=${(event) => set(event.target.value)} />`;

const Choice = ({ field, value, set, shared }) => html`
  <select ...${shared} value=${value} onChange=${(event) => set(event.target.value)}>
    ${field.choices.map((each) => html`<option value=${each}>${word(each)}</option>`)}
  </select>`;

/** The value lists those that are ticked, with commas. */
function CheckBoxes({ field: { path, choices }, value, set }) {
  const ticked = value.split(',');
  const toggle = (choice) => set(choices.filter((each) => ticked.includes(each) !== (each === choice)).join());
  return html`
    <div class="ticks" role="group" aria-labelledby="${path}-label">
      ${choices.map(
        (each) => html`
        <label><input type="checkbox" name=${path} value=${each} checked=${ticked.includes(each)} onChange=${() => toggle(each)} />${word(each)}</label>`,
      )}
    </div>`;
}
