// Every page works without scripts. They add live updates, drafts, filtering as you type, dragging and keys.
import { cardKey } from './cards.js';
import { $, $$, notify } from './dom.js';
import { formsWithDrafts } from './drafts.js';
import { refresh } from './live.js';
import { dismissRefusal } from './send.js';

// Filters apply as you type, and stay in the address.

const TYPING_MS = 150;
const filters = $('form.filters');
let typing;

function applyFilters() {
  clearTimeout(typing);
  const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  history.replaceState(null, '', query.size ? `?${query}` : location.pathname);
  return refresh({ byPerson: true });
}

filters?.addEventListener('input', () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilters, TYPING_MS);
});
filters?.addEventListener('submit', async (event) => {
  event.preventDefault();
  await applyFilters();
  if ($('#go')) $('#go').click();
  else $('.card, #documents a')?.focus();
});

// Keys.

function shortcutKey({ key }) {
  const shortcut = $$('[data-key]').find((element) => element.dataset.key === key);
  if (!shortcut) return false;
  if (shortcut.matches('input')) shortcut.focus();
  else if (formsWithDrafts().length > 0) notify('You have typed something here, so keys do not leave the page.');
  else shortcut.click();
  return true;
}

document.addEventListener('keydown', (event) => {
  const field = event.target.closest('input, textarea, select');
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (event.key === 'Enter' && modified && field) {
    field.form.querySelector('button.primary, button:only-of-type')?.click();
  } else if (event.key === 'Escape') {
    field?.blur();
    dismissRefusal();
  } else if (field || modified || !(cardKey(event) || shortcutKey(event))) {
    return;
  }
  event.preventDefault(); // Among other things, this keeps Esc from emptying a search field.
});

// The graph: light up the edges of the task under the pointer or the focus.

for (const type of ['mouseover', 'focusin']) {
  document.addEventListener(type, (event) => {
    const id = event.target.closest?.('.node')?.dataset.task;
    for (const edge of $$('.edge')) edge.classList.toggle('lit', edge.dataset.from === id || edge.dataset.to === id);
  });
}
$('.node.focus')?.scrollIntoView({ block: 'nearest', inline: 'center' });
