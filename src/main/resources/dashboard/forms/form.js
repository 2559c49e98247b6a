// A form's state: what the user has edited, over an object that may be loaded again meanwhile.

import { ApiError } from '../core/api.js';
import { useState } from '../lib/preact.js';
import { bareNumber, draftOf, editedOf, isShown, patchOf } from './draft.js';
import { SETTINGS } from './settings.js';

/** The field that a refusal is about: by its path, by the API's name for it, or as the one that holds that path. */
function fieldAt(fields, path) {
  return (
    fields.find((field) => field.path === path) ??
    fields.find(({ sentAs }) => sentAs && `.${path}`.endsWith(`.${sentAs}`)) ??
    fields.findLast((field) => path.startsWith(`${field.path}.`))
  );
}

function unitError(field, input) {
  const value = bareNumber(field, input);
  if (!value) return undefined;
  const { message, message_zh: chinese } =
    SETTINGS.problems[field.kind === 'size' ? 'size_unit_missing' : 'unit_missing'];
  const filled = (sentence) => sentence.replaceAll('{value}', value);
  return new ApiError({
    code: 'BAD_REQUEST',
    field: field.path,
    message: filled(message),
    message_zh: filled(chinese),
  });
}

export function useForm(fields, object) {
  const [edits, setEdits] = useState({});
  const [fault, setFault] = useState(null);
  const before = draftOf(fields, object);
  /** @type {Record<string, any>} */
  const draft = { ...before, ...edits };
  const missingUnit = editedOf(fields, draft, before)
    .map((field) => unitError(field, draft[field.path]))
    .find(Boolean);

  function set(field, input) {
    setEdits((last) => ({ ...last, [field.path]: input, ...field.alsoSets?.(input, draft) }));
    if (fault?.path === field.path) setFault(null);
  }

  /** Calls save(patch, draft). A refusal of one field is shown there, and gives false; any other is thrown. */
  async function submit(save) {
    setFault(null);
    const shown = fields.filter((field) => isShown(field, draft));
    try {
      const empty = shown.find((field) => field.required && draft[field.path] === '');
      if (empty) throw new ApiError({ code: 'REQUIRED', field: empty.path });
      if (missingUnit) throw missingUnit;
      return await save(patchOf(fields, draft, before), draft);
    } catch (error) {
      const field = error.field && fieldAt(shown, error.field);
      if (!field) throw error;
      setFault({ path: field.path, error, takesFocus: true });
      return false;
    }
  }
  return { draft, fault, missingUnit, set, submit, forgetEdits: () => setEdits({}) };
}
