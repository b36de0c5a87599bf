// The server cuts the text at its offsets, which count code points, so no string is indexed here.
const byId = (id) => document.getElementById(id);
const PAUSE_MS = 80;
let labels = [], mostBytes = Infinity, asked = 0, timer, lastFile;

async function call(path, body) {
  const token = byId("token").value.trim();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { method: body === undefined ? "GET" : "POST", headers, body })
    .catch(() => { throw new Error("The server does not answer."); });
  if (response.status === 401) {
    byId("unlock").hidden = false;
    throw new Error(token ? "That is not the token." : "This server needs its token.");
  }
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw new Error(problem.detail ?? `The server answered ${response.status}.`);
  }
  return response;
}

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

async function start() {
  try {
    const info = await (await call("info")).json();
    ({ labels, most_request_bytes: mostBytes } = info);
    byId("about").textContent = `${info.method}, ${labels.length.toLocaleString("en")} labels, model ${info.model}`;
    byId("label").replaceChildren(new Option("…", ""), ...labels.map((label, at) => new Option(label, at)));
    const legend = info.efforts ? "blend" : info.kind === "attention" ? "attention" : "exact";
    for (const kind of ["exact", "attention", "blend"]) byId(`legend-${kind}`).hidden = kind !== legend;
    byId("unlock").hidden = true;
    byId("text").focus();
    await update();
  } catch (error) {
    byId("problem").textContent = error.message;
    if (!byId("unlock").hidden) byId("token").focus();
  }
}

function showChances(answer, wanted) {
  const focused = document.activeElement.dataset.at;
  byId("chances").replaceChildren(...answer.top.map(({ label, probability }) => {
    const at = String(labels.findIndex((known) => String(known) === String(label)));
    const share = `${(100 * probability).toFixed(1)}%`;
    const isPredicted = answer.predicted.includes(label);
    const button = element("button", "", { type: "button", title: `Why ${isPredicted ? "" : "not "}${label}?` });
    button.append(element("bdi", label), element("span", share, { className: "number" }));
    button.style.setProperty("--share", share);
    button.dataset.at = at;
    button.setAttribute("aria-pressed", wanted === undefined ? isPredicted : labels[at] === wanted);
    button.onclick = () => {
      byId("label").value = isPredicted || byId("label").value === at ? "" : at;
      update();
    };
    return button;
  }));
  byId("chances").querySelector(`[data-at="${focused}"]`)?.focus();
}

async function update() {
  const text = byId("text").value.toWellFormed(), wanted = labels[byId("label").value], turn = ++asked;
  try {
    const answer = text.trim() && await (await call("highlight", JSON.stringify({ text, label: wanted }))).json();
    if (turn !== asked) return;  // an answer to older typing
    byId("problem").textContent = "";
    byId("answer").hidden = !answer;
    if (!answer) return;
    const predicted = answer.predicted.join(", ") || "no label";
    byId("question").textContent = wanted === undefined || answer.predicted.includes(wanted)
      ? `The model says ${predicted}.`
      : `Why not ${wanted}? The model says ${predicted}; this is what speaks for and against ${wanted}.`;
    byId("highlights").innerHTML = answer.html;
    showChances(answer, wanted);
  } catch (error) {
    if (turn !== asked) return;
    byId("problem").textContent = error.message;
    byId("answer").hidden = true;
  }
}

async function upload(file) {
  if (!file) return;
  lastFile = file;
  const query = new URLSearchParams({ name: file.name }), outcome = byId("outcome");
  for (const field of byId("choices").querySelectorAll("input")) {
    if (field.type === "checkbox" ? field.checked : field.value) query.append(field.name, field.value);
  }
  URL.revokeObjectURL(outcome.querySelector("a")?.href ?? "");
  outcome.textContent = `Labelling ${file.name}…`;
  try {
    if (file.size > mostBytes) throw new Error(`${file.name} is over the limit of ${mostBytes / 1e6} MB.`);
    const response = await call(`label-file?${query}`, file);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const link = element("a", name, { href: URL.createObjectURL(await response.blob()), download: name });
    outcome.replaceChildren("Done: ", link, `. ${decodeURIComponent(response.headers.get("Keysift-Notes"))}`);
    link.click();
  } catch (error) {
    outcome.textContent = error.message;
    byId("choices").open = true;
  }
}

byId("text").oninput = () => { clearTimeout(timer); timer = setTimeout(update, PAUSE_MS); };
byId("label").onchange = update;
byId("unlock").onsubmit = (event) => { event.preventDefault(); start(); };
byId("file").onchange = (event) => { upload(event.target.files[0]); event.target.value = ""; };
byId("again").onclick = () => upload(lastFile);
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", kind === "dragover");
    if (kind === "drop") upload(event.dataTransfer.files[0]);
  });
}
start();
