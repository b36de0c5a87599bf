// The digest's list of texts. A text has the words of all its themes marked, until one theme is chosen.

import { byId, element } from "../shared/elements.js";
import { startList } from "../texts/list.js";

const chosen = /** @type {HTMLSelectElement} */ (byId("group"));
const sheet = document.head.appendChild(element("style"));

startList(() => {
  const otherThemes = `#cards .match:not([data-groups~="${CSS.escape(chosen.value)}"])`;
  sheet.textContent = chosen.value ? `${otherThemes} { background: none; }` : "";
});
