// Live updates: the page is fetched again, and what differs is changed in place.
import { $, $$, morph, parse } from './dom.js';
import { formsWithDrafts, restoreDrafts } from './drafts.js';

const POLL_MS = 2000;
const SLOWEST_POLL_MS = 10_000;
const SLOW_REPLY_MS = 3000;
// Nobody has seen a change that is younger than this.
const REACTION_MS = 400;

export const STOPPED = `The board has stopped. Run mcp-tasks board --port ${location.port} and open its new address.`;
const OVERTAKEN = 'What you are answering no longer waits for you. Send your text as a comment, or clear it.';

// Of any other page, only the inbox's count is kept current.
const isLive = Boolean($('main[data-live]'));

let refreshing = null;
let lastBody = null;
let justReplaced = { until: 0 };

// seenStatus gives the status that a card, or a task's page, showed when the person decided to move it.
export function seenStatus(element) {
  const recent = performance.now() < justReplaced.until;
  return (recent && justReplaced.statuses.get(element.id)) || element.dataset.seen;
}

// Without its form, a text would be out of reach, and the rest of its sentence would be taken for shortcuts.
const dropsDraft = (page) => isLive && formsWithDrafts().some((form) => !page.getElementById(form.id));

function update(page, byPerson) {
  if (byPerson) justReplaced.until = 0;
  if ($('.dragged') || page.body.innerHTML === lastBody) return;
  lastBody = page.body.innerHTML;
  const statuses = new Map($$('[data-seen]').map((element) => [element.id, element.dataset.seen]));
  justReplaced = { statuses, until: byPerson ? 0 : performance.now() + REACTION_MS };

  const focused = document.activeElement;
  const waiting = $('#waiting', page).textContent;
  const title = (isLive ? page : document).title.replace(/^\(\d+\) /, '');
  document.title = waiting ? `(${waiting}) ${title}` : title;
  morph($('#waiting'), $('#waiting', page));
  if (isLive) morph($('main'), $('main', page));
  if (focused !== document.activeElement) document.getElementById(focused.id)?.focus({ preventScroll: true });
  restoreDrafts();
}

function showStale(reason) {
  const text = reason && `Not up to date. ${reason}`;
  if ($('#stale').textContent !== text) $('#stale').textContent = text;
}

// refresh brings the page up to date, or says why it can't. It ends in the event "refreshed".
export async function refresh({ byPerson = false } = {}) {
  refreshing?.abort();
  refreshing = new AbortController();
  const { signal } = refreshing;
  const slow = setTimeout(showStale, SLOW_REPLY_MS, 'The store is slow to answer.');
  let problem = '';
  try {
    const response = await fetch(isLive ? location.href : `${document.body.dataset.base}/frame`, { signal });
    const page = parse(await response.text());
    if (!response.ok) problem = ($('#problem', page) ?? page.body).textContent.trim();
    else if (dropsDraft(page)) problem = OVERTAKEN;
    else update(page, byPerson);
  } catch {
    if (signal.aborted) return;
    problem = STOPPED;
  } finally {
    clearTimeout(slow);
  }
  refreshing = null;
  const recovered = !problem && Boolean($('#stale').textContent);
  showStale(problem);
  document.dispatchEvent(new CustomEvent('refreshed', { detail: { recovered } }));
}

// A store that was slow twice running is asked less often, so that an open tab takes little of its time.
async function poll(tookBefore) {
  const started = performance.now();
  if (!document.hidden && !refreshing) await refresh();
  const took = performance.now() - started;
  setTimeout(poll, Math.min(SLOWEST_POLL_MS, Math.max(POLL_MS, 10 * Math.min(took, tookBefore))), took);
}

if (!$('#problem').textContent) {
  setTimeout(poll, POLL_MS, 0);
  document.addEventListener('visibilitychange', () => document.hidden || refresh());
}
