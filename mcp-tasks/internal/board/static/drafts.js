// Drafts: what was typed into a form is kept until it is saved or discarded.
import { $, $$, notify } from './dom.js';
import { drafts, storeDraft } from './outbox.js';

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

// A changed field is kept with the version that it was typed over, so that a later save still meets any clash.
function keep(form) {
  const draft = changedIn(form)
    .map((field) => ({ name: field.name, value: field.value, shown: versionOf(field)?.value }));
  storeDraft(keyOf(form.action), draft);
}

const restored = new WeakSet();

// restoreDrafts fills in the forms that are new on the page.
export function restoreDrafts() {
  for (const form of forms().filter((other) => !restored.has(other))) {
    restored.add(form);
    for (const { name, value, shown } of drafts.get(keyOf(form.action)) ?? []) {
      const field = form.elements[name];
      if (!field) continue;
      field.value = value;
      if (versionOf(field)) versionOf(field).value = shown;
      notify('What you typed earlier is back in the form.');
    }
  }
}

// forgetSent empties the fields that were saved, and leaves what was typed since.
export function forgetSent(address, sent) {
  for (const form of forms().filter((other) => other.action === address)) {
    for (const field of changedIn(form)) {
      if (field.value === sent.get(field.name)) field.value = defaultOf(field);
    }
    keep(form);
  }
}

// A page that could not be shown has no form, so it lists its drafts to copy from.
function listDrafts(list) {
  const page = keyOf(location.pathname);
  const keys = [...drafts.keys()].filter((key) => key === page || key.startsWith(`${page}/`));
  for (const { value } of keys.flatMap((key) => drafts.get(key))) {
    list.append(Object.assign(document.createElement('pre'), { className: 'wrapped', textContent: value }));
    list.hidden = false;
  }
}

document.addEventListener('input', ({ target }) => forms().includes(target.form) && keep(target.form));
$('#discard')?.addEventListener('click', ({ target }) => storeDraft(keyOf(target.closest('form').action), []));

if ($('#typed')?.hidden) listDrafts($('#typed'));
restoreDrafts();
