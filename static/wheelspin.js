/* What every page shares. Pages work without it.
 *
 *   data-copy="#id"    a button that copies that element's text; with no value, the <pre> beside it
 *   data-row           j and k move between these; Enter opens the first link and x ticks the box
 *   data-submit        a control that sends its form when it changes
 *   data-check-all     a box that ticks all others in its form
 *   data-busy="text"   a button that says this while its form is on its way
 *   data-refresh       its htmx request is skipped while someone is using the page
 *   data-once          a secret, which Back and Forward must not show again
 *   input[type=search] `/` moves to it
 */
(() => {
  const root = document.documentElement;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const on = (type, selector, handle) =>
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    });

  root.classList.add("js");

  // A cookie, since a browser that blocks storage throws on localStorage.
  const saved = document.cookie.match(/(?:^|; )theme=(light|dark)/);
  if (saved) root.dataset.theme = saved[1];
  on("click", "[data-theme-switch]", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    document.cookie = `theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  });

  let toastTimer;
  function say(text) {
    const toast = document.getElementById("toast");
    toast.textContent = text;
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => (toast.textContent = ""), 4000);
  }

  on("click", "[data-copy]", async (button) => {
    const source = button.dataset.copy
      ? document.querySelector(button.dataset.copy)
      : button.parentElement.querySelector("pre");
    try {
      await navigator.clipboard.writeText(source.value ?? source.textContent);
      say("Copied");
    } catch {
      // Browsers keep the clipboard from pages that are served without TLS.
      source.closest("details")?.setAttribute("open", "");
      getSelection().selectAllChildren(source);
      say("Selected. Press Ctrl+C or ⌘C to copy.");
    }
  });

  // A second click would drop the answer to the first, with its cookies and any secret that it shows.
  const DOUBLE_CLICK_MILLISECONDS = 1000;
  const sentAt = new WeakMap();
  on("submit", "form[method=post]", (form, event) => {
    const control = event.submitter ?? form;
    if (event.timeStamp - sentAt.get(control) < DOUBLE_CLICK_MILLISECONDS) event.preventDefault();
    else sentAt.set(control, event.timeStamp);
  });
  addEventListener("pagehide", () => all("[data-once]").forEach((secret) => secret.remove()));

  on("submit", "form", (_, { submitter }) => submitter?.dataset.busy && say(submitter.dataset.busy));
  on("change", "[data-submit]", (control) => control.form.requestSubmit());
  on("change", "[data-check-all]", (box) => {
    const shown = all("[type=checkbox]", box.form).filter((other) => other.checkVisibility());
    shown.forEach((other) => (other.checked = box.checked));
  });
  on("htmx:configRequest", "#filters", (_, { detail }) => {
    const query = detail.formData;
    const overruled = query.get("period") ? ["since", "until"] : [];
    for (const [name, value] of [...query]) if (!value || overruled.includes(name)) query.delete(name);
  });
  on("htmx:beforeRequest", "[data-refresh]", (_, event) => {
    const inUse = document.querySelector("main :is(:focus-visible, select:focus, input:checked, details[open])");
    if (inUse || document.hidden || !getSelection().isCollapsed) event.preventDefault();
  });
  document.addEventListener("htmx:sendError", () => say("Wheelspin does not answer. Is it still running?"));
  document.addEventListener("htmx:responseError", ({ detail }) =>
    say(`That did not work (error ${detail.xhr.status}). Reload the page and try again.`),
  );

  const closePopovers = (except) =>
    all(".popover[open]").forEach((popover) => (popover.open = popover.contains(except)));
  document.addEventListener("click", (event) => closePopovers(event.target));

  function moveRow(by) {
    const rows = all("[data-row]").filter((row) => row.checkVisibility());
    const row = rows[rows.indexOf(document.activeElement.closest("[data-row]")) + by];
    if (!row) return;
    (row.querySelector("a[href], summary") ?? row).focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  }

  const keys = {
    j: () => moveRow(1),
    k: () => moveRow(-1),
    x: () => document.activeElement.closest("[data-row]")?.querySelector("[type=checkbox]")?.click(),
    "/": () => {
      const filter = all("#filters :is(summary, select)").find((control) => control.checkVisibility());
      (document.querySelector("[type=search]") ?? filter)?.focus();
    },
  };
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      event.target.closest(".popover")?.querySelector("summary").focus();
      closePopovers(null);
      hideTip();
    }
    const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  });

  function hideTip() {
    document.getElementById("tip").hidden = true;
    document.querySelector(".column.is-read")?.classList.remove("is-read");
  }

  function showTip(column) {
    // The <title> is for pages without scripts; left in place, it would show a second tip.
    const title = column.querySelector("title");
    column.dataset.tip ??= title.textContent;
    title?.remove();
    hideTip();
    column.classList.add("is-read");
    const tip = document.getElementById("tip");
    tip.textContent = column.dataset.tip;
    tip.hidden = false;
    const box = column.getBoundingClientRect();
    const fits = box.right + tip.offsetWidth + 16 < root.clientWidth;
    tip.style.left = `${scrollX + Math.max(4, fits ? box.right + 8 : box.left - tip.offsetWidth - 8)}px`;
    tip.style.top = `${scrollY + box.top}px`;
  }

  on("pointerover", ".column", showTip);
  on("pointerout", ".chart svg", (_, event) => event.pointerType === "mouse" && hideTip());
  on("focusout", ".chart svg", hideTip);
  on("keydown", ".chart svg", (chart, event) => {
    const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const columns = all(".column:has(.bar)", chart);
    const next = columns[columns.indexOf(chart.querySelector(".is-read")) + by];
    if (next) showTip(next);
  });
})();
