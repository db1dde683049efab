// A box of speech with choices. The rules stand still while it is open.

import { DIRECTION_KEYS, isShortcut } from "./input.js";
import { byId, element } from "./screens.js";

const LETTERS_A_SECOND = 70;
const MENU_KEYS = { ...DIRECTION_KEYS, confirm: ["Enter", "NumpadEnter", "Space"] };

const lines = []; // The first is on the screen.

/** Resolves to the index of the choice. `who` is "" for narration. Lines that are not awaited take turns. */
export function say(who, words, choices = []) {
  if (typeof words !== "string") throw new Error("Call say(who, words, choices), with the words as a text.");
  return new Promise((answer) => {
    lines.push({ who, words, choices, answer, letters: [...words], typed: 0, marked: 0 });
    if (lines.length === 1) show();
  });
}

/** What is being said, or null. */
export const speech = () => (lines[0] ? { who: lines[0].who, words: lines[0].words, choices: lines[0].choices } : null);

/** Drops what is being said. Whatever awaits it never goes on. */
export function closeDialogue() {
  lines.length = 0;
  show();
}

export function updateDialogue(dt) {
  if (lines[0] && !isTyped()) typeUpTo(lines[0].typed + dt * LETTERS_A_SECOND);
}

/** Takes a direction, or "confirm". */
export function steerDialogue(order) {
  const [line] = lines;
  if (!line) return;
  if (order === "confirm") return isTyped() ? choose(line.marked) : typeUpTo(Infinity);
  const step = { up: -1, left: -1, down: 1, right: 1 }[order];
  if (step && line.choices.length) mark((line.marked + step + line.choices.length) % line.choices.length);
}

/** `afterKey()` runs when the dialogue has taken a key, which must not also act in the game. */
export function listenToDialogue(isPaused, afterKey) {
  const choiceAt = ({ target }) => [...byId("choices").children].indexOf(target);
  byId("choices").addEventListener("pointermove", (event) => choiceAt(event) >= 0 && mark(choiceAt(event)));
  byId("dialogue").addEventListener("click", (event) => {
    const index = choiceAt(event);
    if (index >= 0) choose(index);
    else if (lines[0] && !(isTyped() && lines[0].choices.length)) steerDialogue("confirm");
  });
  addEventListener("keydown", (event) => {
    if (!lines[0] || event.repeat || isShortcut(event) || isPaused()) return;
    const index = Number(event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1]) - 1;
    if (index < lines[0].choices.length) choose(index);
    else steerDialogue(Object.keys(MENU_KEYS).find((order) => MENU_KEYS[order].includes(event.code)));
    afterKey();
  });
}

const isTyped = () => lines[0].typed >= lines[0].letters.length;

function show() {
  const [line] = lines;
  byId("dialogue").hidden = !line;
  if (!line) return;
  byId("speaker").textContent = line.who;
  byId("choices").replaceChildren(...line.choices.map((choice) => element("div", { role: "button", textContent: choice })));
  mark(0);
  typeUpTo(0);
}

/** The words to come are there but unseen, so that the box keeps its size. */
function typeUpTo(count) {
  const [line] = lines;
  const isSame = count > 0 && Math.floor(count) === Math.floor(line.typed);
  line.typed = count;
  if (isSame) return;
  byId("said").textContent = line.letters.slice(0, count).join("");
  byId("unsaid").textContent = line.letters.slice(count).join("");
  byId("dialogue").className = isTyped() && !line.choices.length ? "waiting" : "";
}

function mark(index) {
  lines[0].marked = index;
  [...byId("choices").children].forEach((choice, i) => choice.classList.toggle("marked", i === index));
}

function choose(index) {
  lines.shift().answer(index);
  show();
}
