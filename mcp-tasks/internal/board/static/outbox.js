// The board keeps the drafts, so that they outlive its port. A change waits in the browser until the board has it.
import saved from '../drafts';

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

let flushing = false;

// flush sends one draft at a time, so that no older version overtakes a newer one.
async function flush() {
  if (flushing) return;
  flushing = true;
  for (let [key] = unsent(); key; [key] = unsent()) {
    const draft = localStorage.getItem(key);
    const { form, fields } = JSON.parse(draft);
    const body = new URLSearchParams({ form, draft: fields.length > 0 ? draft : '' });
    const response = await fetch(`${base}/drafts`, { method: 'POST', body }).catch(() => null);
    if (!response?.ok) break;
    if (localStorage.getItem(key) === draft) localStorage.removeItem(key);
  }
  flushing = false;
}

document.addEventListener('refreshed', flush);
flush();
