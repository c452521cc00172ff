// The board keeps the drafts, so that they outlive its port. A change waits in the browser until the board has it.
import saved from '../drafts';
import { notify } from './dom.js';

const { base, store } = document.body.dataset;
const unsent = () => Object.keys(localStorage).filter((key) => key.startsWith(`${store} /`));

// drafts holds each draft as JSON text, by its id.
export const drafts = new Map(saved.map((text) => [JSON.parse(text).id, text]));

// A change stores a draft, or drops it if the text is empty. With `was`, it does so only if that is the draft's text.
function apply({ id, text, was }) {
  if (was && was !== drafts.get(id)) return;
  if (text) drafts.set(id, text);
  else drafts.delete(id);
}

export function changeDraft(change) {
  apply(change);
  localStorage.setItem(`${store} ${change.id}${change.was ? ' taken' : ''}`, JSON.stringify(change));
  flush();
}

const refused = new Set();

async function sendChange(key) {
  const change = localStorage.getItem(key);
  const body = new URLSearchParams(JSON.parse(change));
  const response = await fetch(`${base}/drafts`, { method: 'POST', body }).catch(() => null);
  if (response?.ok && localStorage.getItem(key) === change) localStorage.removeItem(key);
  // A board that has stopped or has a new token is reported with the page.
  if (response && !response.ok && response.status !== 403 && !refused.has(key)) {
    refused.add(key);
    notify(`Your draft is kept only in this browser: ${await response.text()}`);
  }
}

// flush sends one change at a time from all tabs, so that no older version overtakes a newer one.
function flush() {
  navigator.locks.request(store, async () => {
    for (const key of unsent().sort()) await sendChange(key);
  });
}

for (const key of unsent().sort()) apply(JSON.parse(localStorage.getItem(key)));
document.addEventListener('refreshed', flush);
flush();
