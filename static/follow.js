/* The Run page, while its run goes on: ask whether it has changed, and bring the page up to date in place.
 *
 * The server is told which steps are on the page and which are in use, and draws those again. Only what differs
 * is then changed, so the reader keeps their scroll position, opened steps, focus and selection.
 */
(() => {
  const QUICKEST = 2, SLOWEST = 60; // seconds between two questions
  const QUIET_PART = 0.01; // of the time for which a run has been quiet, that may pass between two questions
  const REDRAWN = 300; // the last steps or repeats on the page. Earlier ones stay as they are
  const STEP = ".step[id]"; // a subagent's have no id

  const main = document.getElementById("main");
  const all = (selector, within = main) => [...within.querySelectorAll(selector)];
  const facts = () => document.getElementById("following").dataset;
  const numberOf = (block) => Number(block.dataset.step);
  const inView = (element) => element.checkVisibility() && element.getBoundingClientRect().bottom > 0;
  const topmost = () => all(`#overview, ${STEP}, .repeat[id]:not([open]), aside > section`).find(inView);

  function question() {
    const blocks = all("#steps > :is(.step, .repeat)").slice(-REDRAWN);
    const start = blocks.length ? numberOf(blocks[0]) : 0;
    const numbers = (steps) => [...new Set(steps.filter(Boolean).map(numberOf))].filter((n) => n >= start);
    const { anchorNode, focusNode } = getSelection();
    const used = [topmost(), document.activeElement, anchorNode?.parentElement, focusNode?.parentElement];
    const unfolded = all(".repeat[id] > .steps").map((list) => all(":scope > .step", list));
    return new URLSearchParams({
      seen: facts().state,
      step: facts().current,
      start,
      stop: blocks.at(-1)?.dataset.stop ?? 0,
      opened: numbers(all("[data-opened]").map((mark) => mark.closest(STEP))),
      kept: numbers([...used.map((each) => each?.closest(STEP)), ...unfolded.flatMap((s) => [s[0], s.at(-1)])]),
    }).toString();
  }

  const kindOf = (node) => [node.nodeName, node.id, node.classList?.[0], node.dataset?.step].join();

  /* Find the node that a new one without an id stands for, from `next` up to the next that has one. */
  function twinOf(fresh, next) {
    for (; next && !next.id; next = next.nextSibling) {
      if (kindOf(next) === kindOf(fresh)) return next;
      if (!(fresh instanceof Element)) break;
    }
  }

  /* Make a node like its new self, but leave open what the reader has opened. */
  function update(old, fresh, byId) {
    if (old.isEqualNode(fresh)) return;
    if (!(old instanceof Element)) return void (old.nodeValue = fresh.nodeValue);
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    if (fresh.matches("[hx-trigger=load]")) return; // a subagent's steps, which htmx puts there

    let next = old.firstChild;
    let children = [...fresh.childNodes];
    const earlier = fresh.querySelector(":scope > .gap.earlier");
    if (earlier && next) {
      // The page has, or can load, the steps that were not drawn again.
      const isDrawn = (node) => node.dataset && numberOf(node) >= numberOf(earlier.nextElementSibling);
      while (next && !isDrawn(next)) next = next.nextSibling;
      children = children.slice(children.findIndex(isDrawn));
    }
    const twins = children.map((child) => {
      const twin = (child.id ? byId.get(child.id) : twinOf(child, next)) ?? child.cloneNode();
      if (twin.parentNode === old) {
        removeBetween(next, twin);
        next = twin.nextSibling;
      } else old.insertBefore(twin, next);
      return twin;
    });
    removeBetween(next, null);
    twins.forEach((twin, place) => update(twin, children[place], byId));
  }

  function removeBetween(first, stop) {
    for (let node = first, next; node && node !== stop; node = next) {
      next = node.nextSibling;
      node.remove();
    }
  }

  /* Steps that join a repeat are moved into it, which would cost them the focus and the selection. */
  function keepingPlace(change) {
    const [focused, anchor] = [document.activeElement, scrollY > 0 && topmost()];
    const top = anchor && anchor.getBoundingClientRect().top;
    const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
    const selected = String(getSelection());
    change();
    if (selected !== String(getSelection()) && anchorNode?.isConnected && focusNode.isConnected) {
      const within = (node, offset) => [node, Math.min(offset, node.length ?? node.childNodes.length)];
      getSelection().setBaseAndExtent(...within(anchorNode, anchorOffset), ...within(focusNode, focusOffset));
    }
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
    if (anchor && anchor.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
  }

  function show(html) {
    const fresh = new DOMParser().parseFromString(html, "text/html");
    const byId = new Map(all("[id]").map((element) => [element.id, element]));
    // A folded repeat that takes in a step in use is drawn anew, and so open.
    for (const { id } of all(".repeat[id][open]", fresh)) if (!byId.get(id)?.querySelector(".step")) byId.delete(id);
    keepingPlace(() => update(main, fresh.getElementById("main"), byId));
    document.title = fresh.title;
    htmx.process(main);
  }

  function stop(why) {
    keepingPlace(() => {
      Object.assign(document.getElementById("following"), { textContent: why, hidden: false });
      document.getElementById("going")?.remove();
    });
  }

  let changedAt = Date.now() / 1000 - Number(facts().quiet);
  let pause = QUICKEST;

  /* Ask once. Gives the reason, if there is no use in asking again. */
  async function ask() {
    const asked = question();
    const response = await fetch(`${location.pathname}?${asked}`, { cache: "no-store" });
    if (response.status === 404) return "This run has been deleted. The page shows it as it last was.";
    if (response.redirected || response.status === 403) return "This page no longer follows the run. Reload it.";
    if (response.status !== 200) return;
    const html = await response.text();
    changedAt = Date.now() / 1000;
    // If the reader has opened or loaded something meanwhile, the answer would undo that.
    if (asked === question() && !main.querySelector(".htmx-request")) show(html);
  }

  async function follow() {
    if (document.hidden) return document.addEventListener("visibilitychange", follow, { once: true });
    const reason = await ask().catch(console.warn); // a server that restarts is asked again
    if (reason) return stop(reason);
    // A log's times can be far behind, so a run that seems long over is given up on only step by step.
    const quiet = Date.now() / 1000 - changedAt;
    pause = Math.max(QUICKEST, Math.min(pause * 1.5, quiet * QUIET_PART, SLOWEST));
    setTimeout(follow, pause * 1000);
  }
  setTimeout(follow, pause * 1000);
})();
