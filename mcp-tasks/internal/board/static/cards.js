// Choosing a card with the keys, and moving it. The server decides; a refusal is shown with its reason.
import { $, $$, notify } from './dom.js';
import { seenStatus } from './live.js';
import { send } from './send.js';

const statusOptions = $$('.filters [name=status] option:not([value=""], [value=unknown])');

const STEPS = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
  h: [-1, 0], l: [1, 0], k: [0, -1], j: [0, 1],
};

// Where the arrow keys go on after a moved card has left the view. Until then no card is chosen, so that a
// repeated digit moves no other task.
let resumeAt = null;

async function move(card, { value: status, text: name }) {
  if (card.closest('.column').dataset.status === status) return;
  resumeAt = (card.nextElementSibling ?? card.previousElementSibling)?.id;
  if (await send(`${card.href}/status`, new URLSearchParams({ status, from: seenStatus(card) }))) {
    notify(`Moved #${card.id.replace('task-', '')} to ${name}`);
  }
}

function neighbour(card, [across, down]) {
  // A wide column has several cards side by side, so the keys follow their places on the screen.
  const columns = [...Map.groupBy($$('.card'), (other) => other.offsetLeft).values()];
  const x = columns.findIndex((cards) => cards.includes(card));
  const cards = columns[x + across];
  return cards?.[Math.min(columns[x].indexOf(card) + down, cards.length - 1)];
}

// cardKey reports whether a key was meant for the cards.
export function cardKey({ target, key, repeat }) {
  const card = target.closest('.card');
  if (card && /^[1-5]$/.test(key) && !repeat) move(card, statusOptions[key - 1]);
  else if (card && STEPS[key]) neighbour(card, STEPS[key])?.focus();
  else if (STEPS[key] && $('.card')) (document.getElementById(resumeAt) ?? $('.card')).focus();
  else return false;
  return true;
}

function markTarget(column) {
  for (const other of $$('.column')) other.classList.toggle('target', other === column);
}

const columnAt = (event) => $('.dragged') && event.target.closest?.('.column:not([data-status=unknown])');

document.addEventListener('dragstart', (event) => event.target.closest?.('.card')?.classList.add('dragged'));
document.addEventListener('dragend', () => {
  $('.dragged')?.classList.remove('dragged');
  markTarget(null);
});
document.addEventListener('dragover', (event) => {
  markTarget(columnAt(event));
  if (columnAt(event)) event.preventDefault();
});
document.addEventListener('drop', (event) => {
  const column = columnAt(event);
  if (!column) return;
  event.preventDefault();
  move($('.dragged'), statusOptions.find((option) => option.value === column.dataset.status));
  $('.dragged').classList.remove('dragged');
});
