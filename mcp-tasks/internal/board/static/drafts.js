// Drafts: what was typed into a form is kept until it is saved or discarded.
import { $, $$, notify } from './dom.js';
import { changeDraft, drafts } from './outbox.js';

const forms = () => $$('main form[method=post]');
const fieldsOf = (form) => $$('textarea, select, input:not([type=hidden], [type=checkbox])', form);

// The key leaves out the board's token, so that a draft outlives a restart.
function keyOf(address) {
  const { pathname, search } = new URL(address, location);
  return pathname.slice(document.body.dataset.base.length) + search;
}

function defaultOf(field) {
  if (!field.options) return field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0]).value;
}

const changedIn = (form) => fieldsOf(form).filter((field) => field.value !== defaultOf(field));
const versionOf = (field) => field.form.elements[`shown_${field.name}`];

export const formsWithDrafts = () => forms().filter((form) => changedIn(form).length > 0);

// Each page writes drafts of its own, so no tab replaces another's. It starts from an earlier draft, and takes that one
// over at its first change.
const pageID = crypto.randomUUID();
const startedFrom = new Map();
// Tabs from before a restart have another token. They can save nothing, so they count as closed.
const otherTabs = new BroadcastChannel(document.body.dataset.base);
const allDrafts = () => [...drafts.values()].map((text) => JSON.parse(text));

function store(form, fields, wasSent) {
  const id = `${form} ${pageID}`;
  changeDraft({ id, text: fields.length > 0 ? JSON.stringify({ id, form, fields, time: Date.now() }) : '' });
  sessionStorage.setItem(form, id);
  const earlier = startedFrom.get(form);
  if (earlier === id || !drafts.has(earlier)) return;
  changeDraft({ id: earlier, text: '', was: drafts.get(earlier) });
  if (!wasSent) otherTabs.postMessage(earlier);
}

// A changed field is kept with the version that it was typed over, so that a later save still meets any clash.
function keep(form, wasSent) {
  store(keyOf(form.action), changedIn(form)
    .map((field) => ({ name: field.name, value: field.value, shown: versionOf(field)?.value })), wasSent);
}

// restore fills in a form with this tab's draft, or else with the latest of another.
function restore(form) {
  const key = keyOf(form.action);
  const found = allDrafts().filter((draft) => draft.form === key).sort((a, b) => b.time - a.time);
  const draft = found.find(({ id }) => id === sessionStorage.getItem(key)) ?? found[0];
  startedFrom.set(key, draft?.id);
  for (const { name, value, shown } of draft?.fields ?? []) {
    const field = form.elements[name];
    if (!field) continue;
    field.value = value;
    if (versionOf(field)) versionOf(field).value = shown;
    notify(`What you typed earlier is back in the form.${found.length > 1 ? ' Another draft is kept too.' : ''}`);
  }
}

const restored = new WeakSet();

// restoreDrafts fills in the forms that are new on the page.
export function restoreDrafts() {
  for (const form of forms().filter((other) => !restored.has(other))) {
    restored.add(form);
    restore(form);
  }
}

// forgetSent empties the fields that were saved, and leaves what was typed since.
export function forgetSent(address, sent) {
  for (const form of forms().filter((other) => other.action === address)) {
    for (const field of changedIn(form)) {
      if (field.value === sent.get(field.name)) field.value = defaultOf(field);
    }
    keep(form, true);
  }
}

// A page that could not be shown has no form, so it lists its drafts to copy from.
function listDrafts(list) {
  const page = keyOf(location.pathname);
  const typed = allDrafts().filter(({ form }) => form === page || form.startsWith(`${page}/`));
  for (const { value } of typed.flatMap(({ fields }) => fields)) {
    list.append(Object.assign(document.createElement('pre'), { className: 'wrapped', textContent: value }));
    list.hidden = false;
  }
}

document.addEventListener('input', ({ target }) => forms().includes(target.form) && keep(target.form));
$('#discard')?.addEventListener('click', ({ target }) => store(keyOf(target.closest('form').action), []));

// Another tab has taken a draft over. What this one still shows stays a draft too.
otherTabs.addEventListener('message', ({ data }) => {
  if (data.endsWith(pageID)) formsWithDrafts().forEach((form) => keep(form));
});

if ($('#typed')?.hidden) listDrafts($('#typed'));
restoreDrafts();
