"use strict";

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();

// For screen readers: Swagger UI puts links inside buttons and its title in no landmark, skips a
// level of headings, names no list of choices, and lets no keyboard scroll an example.
const mended = ({ React: { createElement: make, Fragment } }) => ({
  components: { DeepLink: ({ text }) => make("span", null, text) },
  wrapComponents: {
    // Drawing every operation takes seconds, so only the public's start open.
    OperationTag: (Tag) => (props) => {
      const docExpansion = ["public", "feeds"].includes(props.tag) ? "list" : "none";
      return make(Tag, { ...props, getConfigs: () => ({ ...props.getConfigs(), docExpansion }) });
    },
    operations: (Operations) => (props) => {
      const heading = make("h2", { className: "endpoints" }, "Endpoints");
      return make(Fragment, null, heading, make(Operations, props));
    },
  },
});
const LEVELS = { ".loading-container h4": 2, ".opblock h4": 3, ".opblock h5": 4 };
const root = document.getElementById("swagger-ui");
new MutationObserver(() => {
  for (const list of root.querySelectorAll("select:not([aria-label])")) {
    list.ariaLabel = list.closest("[data-param-name]")?.dataset.paramName ?? "Choices";
  }
  for (const example of root.querySelectorAll("pre.microlight")) example.tabIndex = 0;
  root.querySelector(".information-container")?.setAttribute("role", "banner");
  root.role = root.querySelector("main") ? null : "main"; // It has none until it has loaded.
  for (const [headings, level] of Object.entries(LEVELS)) {
    for (const heading of root.querySelectorAll(headings)) heading.ariaLevel = level;
  }
}).observe(root, { childList: true, subtree: true });

const ours = {
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  plugins: [mended],
};

{% include "drf_spectacular/swagger_ui.js" with settings="ours" %}
