// What surrounds every page: navigation, preferences, and word of a server that does not answer.

import { lostSince } from '../core/api.js';
import { time, ZONE } from '../core/format.js';
import { switchLanguage, t, word } from '../core/language.js';
import { session, signOut } from '../core/session.js';
import { useStore } from '../core/store.js';
import { switchTheme } from '../core/theme.js';
import { html, useRef } from '../lib/preact.js';
import { Choices } from './basics.js';
import { Dialogs } from './dialog.js';
import { ActionButton, Notice } from './notice.js';

const SECTIONS = ['incidents', 'scheduled', 'clients', 'limits', 'connectors', 'cluster', 'activity', 'settings'];

export const Brand = () => html`<a class="brand" href="#/"><img src="dashboard/icon.svg" alt="" />Sluice</a>`;

export const Preferences = () => html`
  <button class="quiet" name="language" onClick=${switchLanguage}>${t('nav.other_language')}</button>
  <button class="quiet" name="theme" title=${t('nav.theme')} aria-label=${t('nav.theme')} onClick=${switchTheme}>
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.4" />
      <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
    </svg>
  </button>`;

export function Shell({ page, children }) {
  const main = useRef(/** @type {HTMLElement} */ (null));
  const lost = useStore(lostSince);
  const { key, role } = session.get();
  const sections = [
    { value: '', label: t('nav.queues'), link: '#/' },
    ...SECTIONS.map((value) => ({ value, label: t(`nav.${value}`), link: `#/${value}` })),
  ];
  return html`
    <button class="skip" onClick=${() => main.current.focus()}>${t('nav.skip')}</button>
    <header class="top">
      <${Brand} />
      <${Choices} look="sections" label=${t('nav.label')} options=${sections} current=${SECTIONS.includes(page) ? page : ''} />
      <div class="account">
        <span class="muted user">${key} · ${word(role)}</span>
        <${Preferences} />
        <${ActionButton} look="quiet" run=${signOut}>${t('nav.sign_out')}<//>
      </div>
    </header>
    ${lost && html`<p class="lost" role="alert">${t('error.lost', { time: time(lost) })}</p>`}
    <main ref=${main} tabindex="-1" class=${lost ? 'stale' : ''}>${children}</main>
    <footer class="zone muted">${t('zone', { zone: ZONE })}</footer>
    <${Dialogs} />
    <${Notice} />`;
}
