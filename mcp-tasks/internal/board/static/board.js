// Every page works without this script. It adds live updates, filtering as you type, dragging and keys.
'use strict';

const POLL_MS = 2000;
const NOTICE_MS = 4000;
const DOUBLE_CLICK_MS = 1000;
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, 'text/html');

let dragged = null;
let refreshing = null;

// Live updates: fetch this page again and swap the regions that changed.

function inUse(region) {
  const selection = getSelection();
  return region.contains(dragged) || (!selection.isCollapsed && selection.containsNode(region, true));
}

const rendered = new Map($$('[data-live]').map((region) => [region.id, region.outerHTML]));

function swapRegions(page) {
  const focused = document.activeElement;
  for (const region of $$('[data-live]')) {
    const fresh = page.getElementById(region.id);
    if (!fresh || rendered.get(region.id) === fresh.outerHTML || inUse(region)) continue;
    rendered.set(region.id, fresh.outerHTML);
    region.replaceChildren(...fresh.childNodes);
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

async function refresh() {
  refreshing?.abort();
  refreshing = new AbortController();
  const { signal } = refreshing;
  let problem = '';
  try {
    const response = await fetch(location.href, { signal });
    const page = parse(await response.text());
    if (response.ok) swapRegions(page);
    else problem = problemIn(page);
  } catch {
    if (signal.aborted) return;
    problem = 'The board has stopped. Run mcp-tasks board again and open its new address.';
  }
  const stale = $('#stale');
  const text = problem && `Not up to date. ${problem}`;
  if (stale.textContent !== text) stale.textContent = text;
}

function problemIn(page) {
  return ($('#problem', page) ?? page.body).textContent.trim();
}

// A slow store is asked less often, so that an open tab never takes more than a tenth of its time.
async function poll() {
  const started = performance.now();
  if (!document.hidden) await refresh();
  setTimeout(poll, Math.max(POLL_MS, 10 * (performance.now() - started)));
}

// A refused change is answered at its form's address, which can't be fetched again.
const ownAddress = $('[data-address]')?.dataset.address;
if (ownAddress && $('#problem').textContent) history.replaceState(null, '', ownAddress);

if ($('[data-live]') && (ownAddress || !$('#problem').textContent)) {
  setTimeout(poll, POLL_MS);
  document.addEventListener('visibilitychange', () => document.hidden || refresh());
}

// Filters apply as you type, and stay in the address.

const filters = $('form.filters');
let typing;

function applyFilters() {
  clearTimeout(typing);
  const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  history.replaceState(null, '', query.size ? `?${query}` : location.pathname);
  return refresh();
}

filters?.addEventListener('input', () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilters, 150);
});
filters?.addEventListener('submit', async (event) => {
  event.preventDefault();
  await applyFilters();
  if ($('#go')) $('#go').click();
  else $('.card, #documents a')?.focus();
});

// The second click of a double click must not create a second task.
let sentAt = -Infinity;
for (const form of $$('form[method=post]')) {
  form.addEventListener('submit', (event) => {
    if (event.timeStamp - sentAt < DOUBLE_CLICK_MS) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}

// Moving a card. The server decides; a refusal is shown with its reason.

const statusOptions = $$('.filters [name=status] option:not([value=""])');
let noticeTimer;

function notify(text) {
  $('#notice').textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => { $('#notice').textContent = ''; }, NOTICE_MS);
}

async function move(card, { value: status, text: name }) {
  if (card.closest('.column').dataset.status === status) return;
  const next = card.nextElementSibling ?? card.previousElementSibling;
  const response = await fetch(`${card.href}/status`, { method: 'POST', body: new URLSearchParams({ status }), redirect: 'manual' }).catch(() => null);
  const moved = response?.type === 'opaqueredirect';
  if (response) $('#problem').textContent = moved ? '' : problemIn(parse(await response.text()));
  if (moved) notify(`Moved #${card.id.replace('task-', '')} to ${name}`);
  await refresh();
  // The card's new place may be outside the filter, or past the cards that its column shows.
  (document.getElementById(card.id) ?? document.getElementById(next?.id))?.focus();
}

function markTarget(column) {
  for (const other of $$('.column')) other.classList.toggle('target', other === column);
}

const columnAt = (event) => dragged && event.target.closest?.('.column');

document.addEventListener('dragstart', (event) => { dragged = event.target.closest?.('.card') ?? null; });
document.addEventListener('dragend', () => { dragged = null; markTarget(null); });
document.addEventListener('dragover', (event) => {
  markTarget(columnAt(event));
  if (columnAt(event)) event.preventDefault();
});
document.addEventListener('drop', (event) => {
  if (!columnAt(event)) return;
  event.preventDefault();
  move(dragged, statusOptions.find((option) => option.value === columnAt(event).dataset.status));
});

// Keys.

const STEPS = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
  h: [-1, 0], l: [1, 0], k: [0, -1], j: [0, 1],
};

function neighbour(card, [across, down]) {
  // A wide column has several cards side by side, so the keys follow their places on the screen.
  const columns = [...Map.groupBy($$('.card'), (other) => other.offsetLeft).values()];
  const x = columns.findIndex((cards) => cards.includes(card));
  const cards = columns[x + across];
  return cards?.[Math.min(columns[x].indexOf(card) + down, cards.length - 1)];
}

// A stray key must not leave a page on which something was typed.
const hasDraft = () => $$('form[method=post] :is(input, textarea)').some((field) => field.value !== field.defaultValue);

document.addEventListener('keydown', (event) => {
  const field = event.target.closest('input, textarea, select');
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) field?.form.querySelector('button.primary')?.click();
  if (event.key === 'Escape') {
    field?.blur();
    $('#problem').textContent = '';
  }
  if (field || event.ctrlKey || event.metaKey || event.altKey) return;

  const card = event.target.closest('.card');
  const shortcut = $$('[data-key]').find((element) => element.dataset.key === event.key);
  if (card && /^[1-5]$/.test(event.key) && !event.repeat) move(card, statusOptions[event.key - 1]);
  else if (card && STEPS[event.key]) neighbour(card, STEPS[event.key])?.focus();
  else if (STEPS[event.key] && $('.card')) $('.card').focus();
  else if (shortcut?.matches('input')) shortcut.focus();
  else if (shortcut && !hasDraft()) shortcut.click();
  else return;
  event.preventDefault();
});

// The graph: light up the edges of the task under the pointer or the focus.

for (const type of ['mouseover', 'focusin']) {
  document.addEventListener(type, (event) => {
    const id = event.target.closest?.('.node')?.dataset.task;
    for (const edge of $$('.edge[data-from]')) edge.classList.toggle('lit', edge.dataset.from === id || edge.dataset.to === id);
  });
}
$('.node.focus')?.scrollIntoView({ block: 'nearest', inline: 'center' });
