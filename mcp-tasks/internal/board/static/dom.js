// Finding, parsing and updating elements.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const parse = (html) => new DOMParser().parseFromString(html, 'text/html');

const NOTICE_MS = 4000;
let noticeTimer;

// notify shows a passing remark.
export function notify(text) {
  $('#notice').textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => { $('#notice').textContent = ''; }, NOTICE_MS);
}

const awaitsReview = (element) => element.dataset.seen?.startsWith('awaiting_review');

// morph makes a node equal to a fresh one, and touches only what differs. So the selection, the focus, scroll
// positions and typed text stay where they are.
export function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === 'open' || value === node.getAttribute(name)) continue; // The reader opens and closes a <details>.
    if (name === 'data-seen' && [node, fresh].every(awaitsReview)) continue; // Nobody notices a new submission.
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  morphChildren(node, fresh);
}

function morphChildren(parent, fresh) {
  const keyOf = (node) => node.id || node.nodeName;
  const unused = Map.groupBy(parent.childNodes, keyOf);
  const children = [...fresh.childNodes].map((child) => {
    const kept = unused.get(keyOf(child))?.shift();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  let place = parent.firstChild;
  for (const child of children) {
    // Moving an element would drop its selection, so the text in its way is moved instead.
    while (child.parentNode === parent && place !== child && place.nodeType === Node.TEXT_NODE) {
      place = place.nextSibling;
      place.previousSibling.remove();
    }
    if (place === child) place = child.nextSibling;
    else parent.insertBefore(child, place);
  }
}
