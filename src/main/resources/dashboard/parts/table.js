// Tables, and the ways through their pages.

import { t } from '../core/language.js';
import { linkHere, replacePlace } from '../core/place.js';
import { html, useEffect, useState } from '../lib/preact.js';

export const PAGE_SIZE = 50;

/**
 * A column is {label, cell, look}. On a phone each row becomes a block, and cells show their own labels.
 * With details, a row opens to show details(row); one that is alone starts open.
 */
export function Table({ columns, rows, keyOf, toneOf, details, empty }) {
  if (!rows.length) return empty;
  return html`
    <div class="scroller">
      <table>
        <thead>
          <tr>${columns.map(({ label, look }) => html`<th scope="col" class=${look}>${label}</th>`)}${details && html`<td />`}</tr>
        </thead>
        <tbody>
          ${rows.map((row) => html`<${Row} key=${keyOf(row)} row=${row} columns=${columns} tone=${toneOf?.(row)} details=${details} startsOpen=${details && rows.length === 1} />`)}
        </tbody>
      </table>
    </div>`;
}

function Row({ row, columns, tone, details, startsOpen }) {
  const [open, setOpen] = useState(Boolean(startsOpen));
  const opener = html`
    <td class="controls">
      <button class="quiet" aria-expanded=${String(open)} onClick=${() => setOpen(!open)}>${t('details')}</button>
    </td>`;
  return html`
    <tr class=${tone}>
      ${columns.map(({ label, cell, look }) => html`<td class=${look} data-label=${label}>${cell(row)}</td>`)}
      ${details && opener}
    </tr>
    ${open && html`<tr class="details"><td colspan=${columns.length + 1}>${details(row)}</td></tr>`}`;
}

export const pageNumber = (query) => Math.max(1, Number.parseInt(query.page, 10) || 1);

export function NumberedPages({ page, total }) {
  const pages = Math.max(1, Math.ceil(total / PAGE_SIZE));
  useEffect(() => {
    if (page > pages) replacePlace(linkHere({ page: pages })); // the list has shrunk
  }, [page, pages]);
  if (page > pages || pages === 1) return null;
  return html`
    <nav class="pager" aria-label=${t('pager.label')}>
      <span class="muted">${t('pager.position', { page, pages })}</span>
      ${page > 1 && html`<a class="button" href=${linkHere({ page: page - 1 })}>${t('pager.previous')}</a>`}
      ${page < pages && html`<a class="button" href=${linkHere({ page: page + 1 })}>${t('pager.next')}</a>`}
    </nav>`;
}

/** A cursor leads only forwards; the browser's Back button leads back. */
export function CursorPages({ meta, query }) {
  if (!query.cursor && !meta.hasnext) return null;
  return html`
    <nav class="pager" aria-label=${t('pager.label')}>
      ${query.cursor && html`<a class="button" href=${linkHere({ cursor: null })}>${t('pager.first')}</a>`}
      ${meta.hasnext && html`<a class="button" href=${linkHere({ cursor: meta.cursor })}>${t('pager.next')}</a>`}
    </nav>`;
}
