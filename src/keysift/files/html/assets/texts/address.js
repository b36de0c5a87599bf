// Keeps a form's values after the # of the address, so that reloading, Back and a copied link restore them.

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

/** @param {Control} control */
function valueOf(control) {
  return "checked" in control && control.type === "checkbox" && !control.checked ? "" : control.value;
}

/**
 * A value that a list lacks is ignored.
 * @param {Control} control
 * @param {string} value
 */
function setValue(control, value) {
  if (control instanceof HTMLSelectElement) {
    if ([...control.options].some((option) => option.value === value)) control.value = value;
  } else if (control.type === "checkbox") control.checked = value !== "";
  else control.value = value;
}

/**
 * Sets the controls from the address, now and after Back or Forward, and then calls `onRestore`.
 * @param {Control[]} controls Each with an id, and with its default value.
 * @param {() => void} onRestore
 * @returns {(typedIn?: Control) => void} Call it after a change. A run of typing is one step for Back.
 */
export function keepInAddress(controls, onRestore) {
  const defaults = controls.map(valueOf);
  /** @type {Control | undefined} */
  let lastTypedIn;

  function restore() {
    const saved = new URLSearchParams(location.hash.slice(1));
    controls.forEach((control, place) => {
      setValue(control, defaults[place]);
      setValue(control, saved.get(control.id) ?? defaults[place]);
    });
    lastTypedIn = undefined;
    onRestore();
  }

  addEventListener("popstate", restore);
  restore();
  return (typedIn) => {
    const changed = controls.filter((control, place) => valueOf(control) !== defaults[place]);
    const values = String(new URLSearchParams(changed.map((control) => [control.id, valueOf(control)])));
    if (values === location.hash.slice(1)) return;
    try {
      history[typedIn && typedIn === lastTypedIn ? "replaceState" : "pushState"](null, "", `#${values}`);
    } catch {
      // A sandboxed preview has no address to write to. The filters still work.
    }
    lastTypedIn = typedIn;
  };
}

/** Makes links to parts of the page go there without replacing the values in the address. */
export function followLinksInPlace() {
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest('a[href^="#"]') : null;
    const target = document.getElementById(link?.getAttribute("href")?.slice(1) ?? "");
    if (!target) return;
    event.preventDefault();
    if (target.tabIndex < 0) target.tabIndex = -1;
    (target.closest("section") ?? target).scrollIntoView();
    target.focus({ preventScroll: true });
  });
}
