// Tells the story, page by page.

import { burst, load, playSound, save, say, showBanner, tween } from "./kit/kit.js";
import { settings } from "./settings.js";
import { chapters, endings, pages } from "./story.js";

export const endingsFound = () => load("endings", []);

export function newGame(level = 0) {
  return { level, page: chapters[level].page, bag: [], speaker: "", mood: "", isLit: false, isTold: false, veil: 0, entrance: 1 };
}

export function update(state) {
  if (state.isTold) return;
  state.isTold = true;
  tell(state);
}

async function tell(state) {
  for (;;) {
    const page = pages[state.page];
    if (!page) throw new Error(`story.js has no page "${state.page}".`);
    await open(state, page);
    const choices = (page.choices ?? []).filter(({ need }) => !need || state.bag.includes(need));
    let chosen = 0;
    for (const line of page.lines) chosen = await speak(state, line, line === page.lines.at(-1) ? choices : []);
    if (page.ending) return end(state, page.ending);
    if (choices.length) playSound("choose");
    state.page = choices[chosen]?.to ?? page.next;
  }
}

async function open(state, { chapter = state.level, give, take, isLit }) {
  if (chapter !== state.level) {
    await tween(state, { veil: 1 }, 0.35);
    Object.assign(state, { level: chapter, entrance: 0 });
    tween(state, { veil: 0 }, 0.5);
    tween(state, { entrance: 1 }, 0.9);
  }
  state.isLit ||= Boolean(isLit);
  state.bag = state.bag.filter((thing) => thing !== take);
  if (!give) return;
  state.bag.push(give);
  playSound("gift");
  showBanner(`${give}!`);
  burst({ x: 0, y: -90 }, [settings.theme.accent, "#ffffff"], { count: 30, speed: 220 });
}

function speak(state, [who, words, mood = ""], choices) {
  const { cast } = settings;
  Object.assign(state, { speaker: who, mood });
  if (who) playSound("speak", cast[who].voice);
  const named = words.replace(/\{(\w+)\}/g, (_, key) => cast[key].name);
  return say(cast[who]?.name ?? "", named, choices.map((choice) => choice.words));
}

function end(state, name) {
  const { heading, message, isLost } = endings[name];
  const found = [...new Set([...endingsFound(), name])];
  save("endings", found);
  state.ending = { heading, message, record: `Endings found: ${found.length} of ${Object.keys(endings).length}` };
  state.status = isLost ? "lost" : "won";
}
