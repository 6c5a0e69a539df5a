// Steps through an episode. What models and setters wrote is only ever set as text.
"use strict";

const byId = (id) => document.getElementById(id);
const episodes = JSON.parse(byId("episodes").textContent);
const MAX_CHANGES = 12;
let episode;
let position; // 0 is the prompt, and then each step

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const number = (value) => String(Number.isInteger(value) ? value : +value.toPrecision(6));
const reward = (each) => (each.reward === null ? "no score" : each.reward.toFixed(2));
const regret = (step) => (step.move ? (step.move.regret ?? Infinity) : 0);

function valueText(value) {
  if (Array.isArray(value)) return `[${value.map(valueText).join(", ")}]`;
  return typeof value === "number" ? number(value) : String(value);
}

function moveText({ action, args }) {
  return [action, ...Object.entries(args).map(([k, v]) => `${k}=${valueText(v)}`)].join(" ");
}

function block(heading, text) {
  return text ? element("div", "", element("h4", "", heading), element("pre", "", text)) : "";
}

function markCurrent(parent, isCurrent) {
  [...parent.children].forEach((child, k) => child.setAttribute("aria-current", isCurrent(k)));
}

function verdict(move) {
  if (!move.best) return "No legal plan could finish from here.";
  if (move.regret === null) return "A dead end: after this move no legal plan finishes.";
  const left = `The best objective still attainable is ${number(move.attainable)}.`;
  if (!move.regret) return `Regret 0: an optimal move. ${left}`;
  const share = episode.gap ? `, ${Math.round((100 * move.regret) / episode.gap)}% of the gap` : "";
  return `Regret ${number(move.regret)}${share}. ${left}`;
}

function moveParts(step) {
  const { played, best, changes } = step.move;
  const listed = changes
    .slice(0, MAX_CHANGES)
    .map(([name, from, to]) => `${name}: ${valueText(from)} → ${valueText(to)}`);
  if (changes.length > MAX_CHANGES) listed.push(`and ${changes.length - MAX_CHANGES} more`);
  return [
    element("p", regret(step) ? "verdict bad" : "verdict", verdict(step.move)),
    element(
      "div",
      "beside",
      block("Move played", moveText(played)),
      block("Optimal move", best && moveText(best)),
    ),
    block("What to change", listed.join(";  ")),
  ];
}

function stepParts(step) {
  return [
    ...(step.move ? moveParts(step) : []),
    step.cost ? element("p", "verdict bad", `Probe cost ${number(step.cost)}.`) : "",
    block("Reasoning", step.reasoning),
    block("Message", step.said),
    block(`Call: ${step.tool}`, step.sent),
    block(step.ok ? "Reply" : "Reply: the call failed", step.reply),
  ];
}

function showStep(wanted) {
  const count = episode.steps.length;
  position = Math.max(0, Math.min(count, wanted));
  const step = episode.steps[position - 1];
  byId("step").replaceChildren(...(step ? stepParts(step) : [block("Prompt", episode.prompt)]));
  byId("position").textContent = step ? `Step ${position} of ${count}: ${step.tool}` : "The prompt";
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === count;
  markCurrent(byId("timeline"), (k) => k === position - 1);
}

function timelineBar(step, k, tallest) {
  const lost = regret(step) + (step.cost ?? 0);
  const bar = element("i", lost ? "lost" : step.move?.best ? "optimal" : step.ok ? "" : "failed");
  bar.style.height = `${100 * Math.min(1, lost / tallest || 0)}%`;
  const button = element("button", "", bar);
  button.title = `${k + 1}: ${step.tool}${step.move ? `. ${verdict(step.move)}` : ""}`;
  button.onclick = () => showStep(k + 1);
  return button;
}

function showEpisode(chosen) {
  episode = chosen;
  const { steps, objective, optimum, baseline } = episode;
  const tallest = Math.max(0, ...steps.map((s) => regret(s) + (s.cost ?? 0)).filter(isFinite));
  byId("title").textContent = `${episode.id}, ${episode.form}, rollout ${episode.rollout}`;
  byId("result").textContent =
    `Reward ${reward(episode)}, ${episode.ending}. ` +
    `Objective ${objective === null ? "none" : number(objective)}, ` +
    `optimum ${number(optimum)}, default policy ${number(baseline)}.`;
  byId("note").textContent = episode.note ?? "";
  byId("timeline").replaceChildren(...steps.map((step, k) => timelineBar(step, k, tallest)));
  byId("worst").disabled = !steps.some(regret);
  showCostliest();
}

function showCostliest() {
  const regrets = [0, ...episode.steps.map(regret)];
  showStep(regrets.indexOf(Math.max(...regrets)));
}

function showList() {
  const filters = [...byId("filters").children].filter((select) => select.value);
  const listed = episodes
    .filter((each) => filters.every(({ name, value }) => String(each[name]) === value))
    .sort((a, b) => (a.reward ?? 2) - (b.reward ?? 2));
  const buttons = listed.map((each, chosen) => {
    const name = element("span", `run run${each.run % 6}`, each.id);
    const button = element("button", "", name, element("small", "", each.form));
    button.append(element("b", "", reward(each)));
    button.onclick = () => {
      markCurrent(byId("list"), (k) => k === chosen);
      showEpisode(each);
    };
    return button;
  });
  byId("list").replaceChildren(...(buttons.length ? buttons : ["No episode matches."]));
  buttons[0]?.click();
}

byId("filters").onchange = showList;
byId("previous").onclick = () => showStep(position - 1);
byId("next").onclick = () => showStep(position + 1);
byId("worst").onclick = showCostliest;
document.onkeydown = ({ key, target }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && target.tagName !== "SELECT") showStep(position + by);
};
showList();
