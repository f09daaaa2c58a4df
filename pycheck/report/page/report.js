// Draws the results that report/html.py embeds. Text enters the page only as text nodes.
"use strict";

const PAGE_ROWS = 200;
const MOST_FINDINGS = 200;
const CONTEXT_LINES = 150;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const chosenVerdicts = new Set();
let matches = [];
let drawn = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function toggle(className, label, onChange) {
  const button = element("button", `badge ${className}`, label);
  button.ariaPressed = "false";
  button.onclick = () => {
    const pressed = button.ariaPressed === "false";
    button.ariaPressed = String(pressed);
    onChange(pressed);
  };
  return button;
}

// One result in full

function lineNode(number, text, marks = []) {
  const line = element("div", "line");
  line.dataset.number = number;
  const mark = marks.find((mark) => mark.text && text.includes(mark.text.trim()));
  if (mark) {
    const code = mark.text.trim();
    const from = text.indexOf(code);
    const shift = from - mark.text.indexOf(code);
    const start = mark.end ? mark.start + shift : from;
    const end = mark.end ? mark.end + shift : from + code.length;
    line.append(text.slice(0, start), element("mark", "", text.slice(start, end)), text.slice(end));
  } else {
    line.append(text || " ");
  }
  if (marks.length) line.classList.add("marked", `severity-${marks[0].severity}`);
  const labels = new Set(marks.map((mark) => mark.label).filter(Boolean));
  for (const label of labels) line.append(element("span", "label", `↳ ${label}`));
  return line;
}

function marksOf(finding) {
  const marks = [...finding.marks];
  if (finding.line) marks.push({ line: finding.line, side: finding.side });
  return marks.map((mark) => ({ ...mark, severity: finding.severity }));
}

// Lines that the other side lacks are tinted. Far from any mark, long functions are left out.
function listing(result, side, otherSide, findings) {
  const first = result[`${side}_line`];
  const marks = Map.groupBy(
    findings.flatMap(marksOf).filter((mark) => mark.side === side),
    (mark) => mark.line,
  );
  const anchors = marks.size ? [...marks.keys()] : [first + CONTEXT_LINES];
  const steps = Array.from({ length: 2 * CONTEXT_LINES + 1 }, (_, n) => n - CONTEXT_LINES);
  const shown = new Set(anchors.flatMap((anchor) => steps.map((step) => anchor + step)));
  const other = new Set(result[otherSide]?.split("\n").map((text) => text.trim()));
  const lines = result[side].trimEnd().split("\n");
  const body = lines.findIndex((text) => text.startsWith("body:"));
  const node = element("pre", `listing ${side}`);
  let skipping = false;
  lines.forEach((text, index) => {
    const number = first + index;
    const near = shown.has(number);
    if (near) {
      const line = lineNode(number, text, marks.get(number));
      const isCode = index > body && /^\s*[^\s;]/.test(text);
      line.classList.toggle("changed", isCode && other.size > 0 && !other.has(text.trim()));
      line.classList.toggle("body", index === body);
      node.append(line);
    } else if (!skipping) {
      node.append(lineNode("...", ""));
    }
    skipping = !near;
  });
  return element("div", "", element("h3", "", side === "input" ? "Input" : "Output"), node);
}

function scrollToMarks(detail, finding) {
  for (const side of ["input", "output"]) {
    const pane = detail.querySelector(`.listing.${side}`);
    const mark = finding && marksOf(finding).find((mark) => mark.side === side);
    const line = pane?.querySelector(mark ? `[data-number="${mark.line}"]` : ".body");
    if (line) pane.scrollTop = line.offsetTop - (mark ? pane.clientHeight / 4 : 0);
  }
}

function findingNode(finding, isOpen, onPick) {
  const rule = element("strong", "rule", `${finding.severity}[${finding.rule}]`);
  const summary = element("summary", "", rule, " ", finding.message);
  summary.onclick = onPick;
  const lines = marksOf(finding)
    .filter((mark) => mark.text)
    .map((mark) => lineNode(`${mark.side} ${mark.line}`, mark.text.trim(), [mark]));
  const blocks = finding.path.flatMap((name) => [" → ", element("span", "block", name)]).slice(1);
  const node = element(
    "details",
    `finding severity-${finding.severity}`,
    summary,
    lines.length && element("pre", "listing", ...lines),
    blocks.length && element("p", "path", "Path: ", ...blocks),
    finding.detail && element("pre", "evidence", finding.detail),
    finding.fix && element("p", "", "Fix: ", finding.fix),
  );
  node.open = isOpen;
  return node;
}

function detailRow(result) {
  const findings = result.findings.slice(0, MOST_FINDINGS);
  const hidden = result.findings.length - findings.length;
  const facts = [
    result.run_text && `RUN at line ${result.run_line}: ${result.run_text}`,
    result.checkers.length && `Checkers: ${result.checkers.join(", ")}`,
    result.filecheck && `FileCheck: ${result.filecheck}`,
    ...result.notes,
  ];
  const cell = element(
    "td",
    "",
    result.reason && element(result.reason.includes("\n") ? "pre" : "p", "", result.reason),
    element("p", "muted", facts.filter(Boolean).join("\n")),
    result.command && element("pre", "command", result.command),
    ...findings.map((each, index) => findingNode(each, !index, () => scrollToMarks(cell, each))),
    hidden && element("p", "muted", `And ${hidden} more findings; the JSON report has them all.`),
    element(
      "div",
      "sides",
      result.input && listing(result, "input", "output", findings),
      result.output && listing(result, "output", "input", findings),
    ),
  );
  cell.colSpan = data.builds.length + 1;
  return element("tr", "detail", cell);
}

// The table of cases against builds

function badge(row, result) {
  const warned = result.verdict === "pass" && result.findings.length;
  const button = toggle(result.verdict, warned ? "pass, warns" : result.verdict, (pressed) => {
    if (row.nextElementSibling?.matches(".detail")) row.nextElementSibling.remove();
    for (const other of row.querySelectorAll(".badge")) {
      if (other !== button) other.ariaPressed = "false";
    }
    if (!pressed) return;
    row.after(detailRow(result));
    scrollToMarks(row.nextElementSibling, result.findings[0]);
  });
  return button;
}

function caseRow({ file, name, results }) {
  const row = element("tr", "case", element("td", "", element("span", "muted", file), " ", name));
  for (const build of data.builds) {
    const own = results.filter((result) => result.build === build);
    row.append(element("td", "", ...own.map((result) => badge(row, result))));
  }
  return row;
}

function drawMore() {
  const next = matches.slice(drawn, drawn + PAGE_ROWS);
  byId("cases").tBodies[0].append(...next.map(caseRow));
  drawn += next.length;
  const [shown, total] = [drawn, matches.length].map((count) => count.toLocaleString("en"));
  byId("count").textContent = `Showing ${shown} of ${total} cases.`;
  byId("more").hidden = drawn === matches.length;
}

function searchText(testCase) {
  const said = (result) => [result.reason, ...result.findings.map((f) => `${f.rule} ${f.message}`)];
  const parts = [testCase.file, testCase.name, ...testCase.results.flatMap(said)];
  return parts.join(" ").toLowerCase();
}

function applyFilters() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [rule, build, differ] = [byId("rule").value, byId("build").value, byId("differ").checked];
  const wanted = (result) =>
    (!chosenVerdicts.size || chosenVerdicts.has(result.verdict)) &&
    (!build || result.build === build) &&
    (!rule || result.findings.some((finding) => finding.rule === rule));
  matches = data.cases.filter(
    (testCase) =>
      testCase.results.some(wanted) &&
      (!differ || testCase.results.some((r) => r.verdict !== testCase.results[0].verdict)) &&
      words.every((word) => (testCase.text ??= searchText(testCase)).includes(word)),
  );
  byId("cases").tBodies[0].replaceChildren();
  drawn = 0;
  drawMore();
}

function fillFilters(results) {
  const groups = Map.groupBy(results, (result) => result.verdict);
  for (const verdict of data.verdicts.filter((verdict) => groups.has(verdict))) {
    const label = `${groups.get(verdict).length.toLocaleString("en")} ${verdict}`;
    const onChange = (pressed) => {
      chosenVerdicts[pressed ? "add" : "delete"](verdict);
      applyFilters();
    };
    byId("verdicts").append(toggle(verdict, label, onChange));
  }
  const rules = new Set(results.flatMap((result) => result.findings.map((f) => f.rule)));
  for (const rule of [...rules].sort()) byId("rule").add(new Option(rule, rule));
  for (const build of data.builds.filter(Boolean)) byId("build").add(new Option(build, build));
  byId("build").hidden = byId("differ").parentNode.hidden = data.builds.length < 2;
  byId("search").oninput = applyFilters;
  for (const id of ["rule", "build", "differ"]) byId(id).onchange = applyFilters;
}

function start() {
  const results = data.cases.flatMap((testCase) => testCase.results);
  for (const result of results) {
    Object.assign(result, data.shared[result.shared]);
    result.findings ??= [];
  }
  const headings = ["case", ...data.builds.map((build) => build ?? "verdict")];
  byId("cases").tHead.append(element("tr", "", ...headings.map((text) => element("th", "", text))));
  fillFilters(results);
  byId("more").onclick = drawMore;
  byId("results").hidden = !results.length;
  applyFilters();
  document.querySelector("#cases .badge.fail")?.click();
}

start();
