// The parity page. `?case=small-333x517` chooses the digests.

import { launch } from "./page.js";

const summary = document.querySelector("#summary");

function summarise(verdict, title, detail) {
  summary.dataset.verdict = verdict;
  summary.querySelector("strong").textContent = title;
  summary.querySelector("span").textContent = detail;
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function mark(row, verdict, word, details) {
  row.dataset.verdict = verdict;
  row.replaceChildren(row.firstChild, element("b", word), ...details.map((text) => element("code", text)));
}

async function run(module, chosen) {
  const rows = new Map(module.parity_checks(chosen).map((name) => [name, document.createElement("li")]));
  for (const [name, row] of rows) {
    row.append(element("span", name));
    mark(row, "open", "waits", ["…"]);
  }
  document.querySelector("#verdicts").append(...rows.values());
  const having = (verdict) => [...rows.keys()].filter((name) => rows.get(name).dataset.verdict === verdict);
  const [progress, start] = [summary.querySelector("progress"), performance.now()];
  summarise("open", "Running", "Compiling the shaders and generating the model.");

  await module.run_parity(chosen, (name, passed, found, expected) => {
    if (passed) mark(rows.get(name), "pass", found === expected ? "matches" : "within", [found]);
    else mark(rows.get(name), "fail", "differs", [`found ${found}`, `expected ${expected}`]);
    progress.value = 1 - having("open").length / rows.size;
    summarise("open", "Running", `${rows.size - having("open").length} of ${rows.size} checked.`);
  });

  const [passed, seconds] = [having("pass").length, ((performance.now() - start) / 1000).toFixed(1)];
  if (passed === rows.size) return summarise("pass", `All ${passed} checks pass`, `${chosen}, in ${seconds} s.`);
  const first = [...having("fail"), ...having("open")][0];
  summarise("fail", `${rows.size - passed} of ${rows.size} checks fail`, `The first is ${first}.`);
}

launch((module, { info }) => {
  const [cases, select] = [module.parity_cases(), document.querySelector("select")];
  const chosen = new URLSearchParams(location.search).get("case") ?? cases[0];
  select.append(...cases.map((name) => new Option(name.replace("-", ", "), name, false, name === chosen)));
  const device = info.description || `${info.vendor} ${info.architecture}`;
  document.querySelector("#device").textContent = info.isFallbackAdapter ? `${device} (software)` : device;
  run(module, chosen).catch((error) => summarise("fail", "The check could not finish", error.message));
});
