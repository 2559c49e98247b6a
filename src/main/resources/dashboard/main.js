// The root: the sign-in page, or the shell around the page that the URL names.

import { language, t } from './core/language.js';
import { place } from './core/place.js';
import { resumeSession, session } from './core/session.js';
import { useStore } from './core/store.js';
import { html, render, useEffect, useErrorBoundary } from './lib/preact.js';
import { ActivityPage } from './pages/activity.js';
import { ClientsPage } from './pages/clients.js';
import { ClusterPage } from './pages/cluster.js';
import { ConnectorsPage } from './pages/connectors.js';
import { IncidentsPage } from './pages/incidents.js';
import { LimitsPage } from './pages/limits.js';
import { OverviewPage } from './pages/overview.js';
import { QueuePage } from './pages/queue.js';
import { EditQueuePage, NewQueuePage } from './pages/queue-editor.js';
import { ScheduledPage } from './pages/scheduled.js';
import { SettingsPage } from './pages/settings.js';
import { SignInPage } from './pages/sign-in.js';
import { Empty, Problem } from './parts/basics.js';
import { Shell } from './parts/shell.js';

const PAGES = new Map([
  ['', OverviewPage],
  ['queue', QueuePage],
  ['new-queue', NewQueuePage],
  ['edit-queue', EditQueuePage],
  ['incidents', IncidentsPage],
  ['scheduled', ScheduledPage],
  ['clients', ClientsPage],
  ['limits', LimitsPage],
  ['connectors', ConnectorsPage],
  ['cluster', ClusterPage],
  ['activity', ActivityPage],
  ['settings', SettingsPage],
]);

function Page({ page, name, query }) {
  const [fault] = useErrorBoundary((error) => console.error(error));
  useEffect(() => {
    document.title = [name, 'Sluice'].filter(Boolean).join(' · ');
    window.scrollTo(0, 0);
  }, []);
  if (fault) return html`<${Problem} error=${fault} />`;
  if (!PAGES.has(page)) return html`<${Empty} title=${t('page.missing')}><a href="#/">${t('nav.queues')}</a><//>`;
  return html`<${PAGES.get(page)} name=${name} query=${query} />`;
}

function App() {
  useStore(language);
  const { page, name, query } = useStore(place);
  const user = useStore(session);
  if (!user || page === 'sign-in') return html`<${SignInPage} token=${page === 'sign-in' && name} />`;
  return html`<${Shell} page=${page}><${Page} key="${page}/${name}" page=${page} name=${name} query=${query} /><//>`;
}

// The second click of a double click would hit whatever the first has put there: Resume, the next fix, a dialog's button.
function ignoreRepeatedClick(event) {
  if (event.detail < 2 || !event.target.closest('button')) return;
  event.preventDefault();
  event.stopPropagation();
}

document.addEventListener('click', ignoreRepeatedClick, { capture: true });
await resumeSession();
render(html`<${App} />`, document.body);
