// A form that fills a page, beside the sample message for its expressions.

import { useTask } from '../core/loading.js';
import { mayChange } from '../core/session.js';
import { html } from '../lib/preact.js';
import { Problem } from '../parts/basics.js';
import { SampleMessage } from './expression-trial.js';
import { fieldsOf, Sections } from './fields.js';
import { useForm } from './form.js';

/** save(patch, draft) gets what the user changed, and gives false if they thought better of it. A viewer can read the form and nothing more. */
export function FormPage({ sections, object, action, save, children }) {
  const form = useForm(fieldsOf(sections), object);
  const task = useTask(async () => (await form.submit(save)) !== false && form.forgetEdits());
  return html`
    <div class="form-page">
      <form class="card" onSubmit=${task.run}>
        <fieldset disabled=${!mayChange()}><${Sections} sections=${sections} form=${form} /></fieldset>
        ${
          mayChange() &&
          html`
          <footer>
            <${Problem} error=${task.error} />
            <div class="buttons"><button class="primary" disabled=${task.busy}>${action}</button>${children}</div>
          </footer>`
        }
      </form>
      <${SampleMessage} />
    </div>`;
}
