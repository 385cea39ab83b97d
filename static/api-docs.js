const docs = document.getElementById("api-docs");

// The viewer's own layout has a second <main>, its examples scroll where no key can reach, and its lists of
// choices have no label.
function withinOurPage({ React: { createElement: element } }) {
  function Routes({ getComponent, specSelectors }) {
    const part = (name) => element(getComponent(name, true), { key: name });
    const status = specSelectors.loadingStatus();
    if (status === "failed") return element("p", null, "The routes could not be loaded. Reload the page.");
    const parts = status === "success" ? ["SvgAssets", "AuthorizeBtnContainer", "operations", "Models"] : [];
    return element("div", { className: "swagger-ui" }, parts.map(part));
  }
  const focusable = (Example) => (props) =>
    element("div", { className: "api-example", tabIndex: 0 }, element(Example, props));
  const labelled = (Select) => (props) =>
    element("label", null, element("span", { className: "sr-only" }, "Value"), element(Select, props));
  return { components: { Routes }, wrapComponents: { SyntaxHighlighter: focusable, Select: labelled } };
}

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  plugins: [withinOurPage],
  layout: "Routes",
  syntaxHighlight: false, // its colours have too little contrast
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = docs.dataset.csrf;
    return request;
  },
});

// The viewer's dark colours go by a class on <html>.
const root = document.documentElement;
const darkSystem = matchMedia("(prefers-color-scheme: dark)");
function followTheme() {
  root.classList.toggle("dark-mode", root.dataset.theme ? root.dataset.theme === "dark" : darkSystem.matches);
}
followTheme();
darkSystem.addEventListener("change", followTheme);
new MutationObserver(followTheme).observe(root, { attributeFilter: ["data-theme"] });
