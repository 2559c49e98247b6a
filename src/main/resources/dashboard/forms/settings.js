// The fields of queues and groups, which the server describes.
import { t } from '../core/language.js';

export const SETTINGS = await (await fetch(new URL('settings.json', import.meta.url))).json();

/** The field at a path, and those below it. */
export const under = (fields, path) => fields.filter((field) => `${field.path}.`.startsWith(`${path}.`));

/** The named sections in that order, and then any others that the fields name. */
export const inSections = (fields, order) =>
  [...new Set([...order, ...fields.map((field) => field.section).filter(Boolean)])].map((name) => ({
    title: t(`section.${name}`),
    fields: fields.filter((field) => field.section === name),
  }));
