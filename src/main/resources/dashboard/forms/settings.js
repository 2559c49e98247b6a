// The fields of queues and groups, which the server describes.
import { t, translated } from '../core/language.js';

export const SETTINGS = await (await fetch(new URL('settings.json', import.meta.url))).json();

/** The field at a path, and those below it. */
export const under = (fields, path) => fields.filter((field) => `${field.path}.`.startsWith(`${path}.`));

export const nameLabel = () => translated(under(SETTINGS.queue, 'name')[0], 'label');

/** The named sections in that order, and then any others that the fields name. */
export const inSections = (fields, order) =>
  [...new Set([...order, ...fields.map((field) => field.section).filter(Boolean)])].map((name) => ({
    title: t(`section.${name}`),
    fields: fields.filter((field) => field.section === name),
  }));
