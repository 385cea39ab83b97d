/* The Run page: land on the step that the address names, and move between findings with n and p. */
(() => {
  function land() {
    const named = location.hash.match(/^#step-(\d+)$/)?.[1];
    if (named && named !== new URLSearchParams(location.search).get("step")) {
      // Only the server can open a step that is not loaded, and it is never sent the fragment.
      location.replace(`?step=${named}${location.hash}`);
    } else if (!location.hash && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
      document.querySelector(".step.is-current")?.scrollIntoView();
    }
  }
  land();
  addEventListener("hashchange", land);

  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input, textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !["n", "p"].includes(event.key)) return;
    document.querySelector(`[aria-keyshortcuts=${event.key}]`)?.click();
  });
})();
