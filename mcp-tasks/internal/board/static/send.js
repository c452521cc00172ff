// Changes are sent without leaving the page, so that a refusal costs nothing that was typed.
import { $, $$, notify, parse } from './dom.js';
import { forgetSent } from './drafts.js';
import { refresh, seenStatus, STOPPED } from './live.js';

const DOUBLE_CLICK_MS = 600;
const DOUBLE_CLICK_PX = 6;

let sending = false;
// The refusal on show: the address that refused, whether an outage was the cause, and how its task stood then.
let refusal = null;

// A page that was left by a change, and comes back from the browser's cache, would show the task before it.
addEventListener('pageshow', (event) => event.persisted && sending && location.reload());

export function dismissRefusal() {
  $('#problem').replaceChildren();
  refusal = null;
}

// A refusal goes when its cause may have: the outage has ended, or its task has changed.
document.addEventListener('refreshed', ({ detail }) => {
  if (!refusal) return;
  refusal.task ??= describeTask(refusal.address);
  if (refusal.outage && detail.recovered) {
    dismissRefusal();
    notify('The store answers again. Your last change was not confirmed, so look before you send it again.');
  } else if (!refusal.outage && refusal.task !== describeTask(refusal.address)) {
    dismissRefusal();
  }
});

function describeTask(address) {
  const card = $$('.card').find((other) => address.startsWith(`${other.href}/`));
  const parts = card ? [card] : $$('#heading, #facts, #reviews, #questions');
  return parts.map((element) => element.textContent + element.dataset.seen).join();
}

async function showRefusal(address, response) {
  const page = parse(response ? await response.text() : `${STOPPED} What you typed is kept.`);
  refusal = { address, outage: !response || response.status >= 500 };
  $('#problem').replaceChildren(...($('#problem', page) ?? page.body).childNodes);
  if ($('#clashes', page)) $('#clashes').replaceWith($('#clashes', page));
  $('#clashes:not([hidden])')?.scrollIntoView({ block: 'center' });
  await refresh({ byPerson: true });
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
