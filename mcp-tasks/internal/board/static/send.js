// Changes are sent without leaving the page, so that a refusal costs nothing that was typed.
import { $, $$, notify, parse } from './dom.js';
import { forgetSent } from './drafts.js';
import { refresh, seenStatus, STOPPED } from './live.js';

const DOUBLE_CLICK_MS = 600;
const DOUBLE_CLICK_PX = 6;

let sending = false;
// The refusal on show: a function that describes the task that it is about, and what that gave at the time.
let refusal = null;

export function dismissRefusal() {
  $('#problem').replaceChildren();
  refusal = null;
}

document.addEventListener('refreshed', ({ detail }) => {
  if (refusal && (detail.recovered || refusal.describe() !== refusal.described)) dismissRefusal();
});

function describeTask(address) {
  const card = $$('.card').find((other) => address.startsWith(`${other.href}/`));
  return (card ? [card] : $$('#heading, #facts, #reviews, #questions')).map((element) => element.textContent + element.dataset.seen).join();
}

async function showRefusal(address, response) {
  const page = parse(response ? await response.text() : `${STOPPED} What you typed is kept.`);
  refusal = null;
  $('#problem').replaceChildren(...($('#problem', page) ?? page.body).childNodes);
  if ($('#clashes', page)) $('#clashes').replaceWith($('#clashes', page));
  $('#clashes:not([hidden])')?.scrollIntoView({ block: 'center' });
  await refresh({ byPerson: true });
  refusal = { describe: () => describeTask(address), described: describeTask(address) };
}

// send posts a change, and reports whether it was made. While one is on its way, others are dropped.
export async function send(address, fields) {
  if (sending) {
    notify('The last change is still on its way.');
    return false;
  }
  sending = true;
  const request = { method: 'POST', body: fields, headers: { Prefer: 'return=minimal' } };
  const response = await fetch(address, request).catch(() => null);
  if (!response?.ok) {
    sending = false;
    await showRefusal(address, response);
    return false;
  }
  forgetSent(address, fields);
  dismissRefusal();
  if (response.headers.has('Location')) {
    location.assign(response.headers.get('Location'));
  } else {
    await refresh({ byPerson: true });
    sending = false;
  }
  return true;
}

document.addEventListener('submit', (event) => {
  const form = event.target;
  if (form.method !== 'post') return;
  event.preventDefault();
  const fields = new URLSearchParams(new FormData(form, event.submitter));
  if (form.dataset.seen) fields.set('from', seenStatus(form));
  send(form.action, fields);
});

// The second click of a double click does nothing, whichever button is under the pointer by then.
// The first is remembered across pages, as it may have led to another.
document.addEventListener('click', (event) => {
  if (event.detail === 0 || !event.target.closest('form[method=post] button')) return;
  const first = JSON.parse(sessionStorage.getItem('click'));
  const click = { time: Date.now(), x: event.clientX, y: event.clientY };
  sessionStorage.setItem('click', JSON.stringify(click));
  const soon = first && Math.abs(click.time - first.time) < DOUBLE_CLICK_MS;
  if (soon && Math.hypot(click.x - first.x, click.y - first.y) < DOUBLE_CLICK_PX) event.preventDefault();
});
