// Every page works without this script. It adds live updates, filtering as you type, dragging and keys.
'use strict';

const POLL_MS = 2000;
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

if ($('[data-live]') && !$('#problem').textContent) {
  setTimeout(poll, POLL_MS);
  document.addEventListener('visibilitychange', () => document.hidden || refresh());
}

// Filters apply as you type, and stay in the address.

const filters = $('form.filters');
let typing;
filters?.addEventListener('input', () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
    history.replaceState(null, '', query.size ? `?${query}` : location.pathname);
    refresh();
  }, 150);
});

// Moving a card. The server decides; a refusal is shown with its reason.

async function move(card, column) {
  if (!column || column.contains(card)) return;
  const body = new URLSearchParams({ status: column.dataset.status });
  const response = await fetch(`${card.href}/status`, { method: 'POST', body, redirect: 'manual' }).catch(() => null);
  if (response) $('#problem').textContent = response.type === 'opaqueredirect' ? '' : problemIn(parse(await response.text()));
  await refresh();
  document.getElementById(card.id)?.focus();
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
  move(dragged, columnAt(event));
});

// Keys.

const STEPS = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
  h: [-1, 0], l: [1, 0], k: [0, -1], j: [0, 1],
};

function neighbour(card, [across, down]) {
  const columns = $$('.column').map((column) => $$('.card', column)).filter((cards) => cards.length);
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
  if (card && /^[1-5]$/.test(event.key)) move(card, $$('.column')[event.key - 1]);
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
