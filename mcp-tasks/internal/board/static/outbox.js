// The board keeps the drafts, so that they outlive its port. A change waits in the browser until the board has it.
import saved from '../drafts';
import { notify } from './dom.js';

const { base, store } = document.body.dataset;
const unsent = () => Object.keys(localStorage).filter((key) => key.startsWith(`${store} /`));

// drafts holds the changed fields of each form, by the form's key.
export const drafts = new Map([...saved, ...unsent().map((key) => localStorage.getItem(key))]
  .map((text) => JSON.parse(text)).map(({ form, fields }) => [form, fields]));

export function storeDraft(form, fields) {
  drafts.set(form, fields);
  localStorage.setItem(`${store} ${form}`, JSON.stringify({ form, fields }));
  flush();
}

const refused = new Set();

async function sendDraft(key) {
  const draft = localStorage.getItem(key);
  const { form, fields } = JSON.parse(draft);
  const body = new URLSearchParams({ form, draft: fields.length > 0 ? draft : '' });
  const response = await fetch(`${base}/drafts`, { method: 'POST', body }).catch(() => null);
  if (response?.ok && localStorage.getItem(key) === draft) localStorage.removeItem(key);
  // A board that has stopped or has a new token is reported with the page.
  if (response && !response.ok && response.status !== 403 && !refused.has(key)) {
    refused.add(key);
    notify(`Your draft is kept only in this browser: ${await response.text()}`);
  }
}

// flush sends one draft at a time from all tabs, so that no older version overtakes a newer one.
function flush() {
  navigator.locks.request(store, async () => {
    for (const key of unsent()) await sendDraft(key);
  });
}

document.addEventListener('refreshed', flush);
flush();
