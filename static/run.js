/* The Run page: land on the step that the address names, and move between findings with n and p. */
(() => {
  function land() {
    const named = location.hash.match(/^#step-(\d+)$/)?.[1];
    if (named && named !== new URLSearchParams(location.search).get("step")) {
      // Only the server can open a step that is not loaded, and it is never sent the fragment.
      location.replace(`?step=${named}${location.hash}`);
    }
  }
  land();
  addEventListener("load", () => {
    // After Back or a reload, the browser restores the place that the reader had reached.
    const step = document.querySelector(".step.is-current");
    if (!step || performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
    if (!location.hash) step.scrollIntoView();
    (step.querySelector("summary") ?? step.querySelector("a")).focus({ preventScroll: true });
  });
  addEventListener("hashchange", land);

  // On a narrow screen the run's details lie below its transcript, which must not grow ahead of the reader.
  document.addEventListener("htmx:confirm", (event) => {
    const scrolledTo = event.detail.triggeringEvent?.type === "intersect";
    if (scrolledTo && matchMedia("(max-width: 900px)").matches) event.preventDefault();
  });

  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input, textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !["n", "p"].includes(event.key)) return;
    document.querySelector(`[aria-keyshortcuts=${event.key}]`)?.click();
  });
})();
