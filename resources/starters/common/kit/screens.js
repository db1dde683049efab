// All that lies over the canvas: title, win, lose and pause screens, the score bar and banners.

import { settings } from "./tweaks.js";

const HEART = "M12 22C5 16 1 13 1 8a5.8 5.8 0 0 1 11-2 5.8 5.8 0 0 1 11 2c0 5-4 8-11 14z";
const STAR = "M12 1.5l3.2 6.8 7.3 1-5.3 5.1 1.3 7.4L12 18.2l-6.5 3.6 1.3-7.4L1.5 9.3l7.3-1z";
const MASCOT_UNITS = 80;

const PAGE = `
  <div id="free"></div>
  <div id="hud">
    <span id="hearts" class="pill"></span><span id="goals"></span>
    <span id="score" class="pill" aria-label="Score"><svg viewBox="0 0 24 24"><path d="${STAR}" /></svg><b id="points"></b></span>
  </div>
  <div id="banner"><strong id="banner-title"></strong><span id="banner-hint"></span></div>
  <div id="away" class="pill">Paused</div>
  <div id="touch"></div>
  <div id="dialogue" hidden>
    <div id="speech"><b id="speaker"></b><p><span id="said"></span><span id="unsaid"></span></p><div id="choices"></div></div>
  </div>
  <main id="screen">
    <canvas id="mascot" hidden></canvas>
    <h1 id="heading"></h1>
    <p id="message"></p>
    <div id="start" class="button" role="button"></div>
    <p id="record"></p>
  </main>
  <div id="menu">
    <h1>Paused</h1>
    <div class="button" role="button">Resume</div>
    <div id="restart" class="button plain" role="button">Start again</div>
  </div>
  <div id="help"></div>
  <div id="corner">
    <div id="mute" class="pill" role="switch" aria-label="Sound" title="Sound on or off (M)">
      <svg viewBox="0 0 24 24">
        <path d="M4 10v4h3l5 4V6l-5 4z" fill="currentColor" />
        <path class="on" d="M16 9q2.5 3 0 6M19 6q5 6 0 12" />
        <path class="off" d="M16 9l6 6m0-6l-6 6" />
      </svg>
    </div>
    <div id="pause" class="pill" role="button" aria-label="Pause" title="Pause (P)">
      <svg viewBox="0 0 24 24"><path d="M8 6v12M16 6v12" stroke-width="4" /></svg>
    </div>
  </div>`;

export const byId = (id) => document.getElementById(id);

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

let shownHud = "";

export const buildPage = () => document.body.insertAdjacentHTML("beforeend", PAGE);

export function dressPage() {
  const { title, theme, help = [], helpWhilePlaying = false } = settings;
  document.title = title;
  for (const [name, colour] of Object.entries(theme)) document.documentElement.style.setProperty(`--${name}`, colour);
  byId("help").classList.toggle("always", helpWhilePlaying);
  byId("help").replaceChildren();
  for (const [keys, meaning] of help) {
    byId("help").appendChild(element("span")).append(element("kbd", { textContent: keys }), meaning);
  }
}

/** `name` is "title", "play", "won" or "lost". `texts` maps element ids to their words. */
export function showScreen(name, texts = {}) {
  document.body.dataset.screen = name;
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  const longestWord = Math.max(1, ...(texts.heading ?? "").split(" ").map((word) => word.length));
  byId("heading").style.setProperty("--letters", Math.max(longestWord, (texts.heading ?? "").length / 3));
}

/** `goals` are texts, or { text, urgent }. Hearts and the score are left out if the game has none. */
export function showHud({ hearts, score }, mostHearts, goals) {
  const hud = JSON.stringify([hearts, mostHearts, goals, score, innerWidth]);
  if (hud === shownHud) return;
  shownHud = hud;
  const heart = (isFull) => `<svg viewBox="0 0 24 24" class="${isFull ? "" : "spent"}"><path d="${HEART}"/></svg>`;
  const count = Math.max(hearts, mostHearts ?? 0);
  const room = innerWidth > 520 ? 9 : 3; // More are shown as a number.
  byId("hearts").hidden = hearts === undefined;
  byId("hearts").innerHTML =
    count > room ? heart(true) + Math.max(0, Math.ceil(hearts)) : Array.from({ length: count }, (_, i) => heart(i < hearts)).join("");
  const pill = (goal) => element("span", { className: `pill ${goal.urgent ? "urgent" : ""}`, textContent: goal.text ?? goal });
  byId("goals").replaceChildren(...[goals].flat().filter(Boolean).map(pill));
  byId("score").hidden = score === undefined;
  byId("points").textContent = Math.floor(score);
}

export function showBanner(title, hint = "") {
  byId("banner-title").textContent = title;
  byId("banner-hint").textContent = hint;
  // On a narrow screen the score bar may take a second row, once it has been filled.
  requestAnimationFrame(() => (byId("banner").style.top = `${Math.round(byId("hud").getBoundingClientRect().bottom) + 10}px`));
  for (const animation of byId("banner").getAnimations()) animation.cancel();
  byId("banner").animate({ opacity: [0, 1, 1, 0], offset: [0, 0.06, 0.88, 1] }, hint ? 3400 : 2000);
}

/** `paint(ctx)` draws the hero above the heading, about 50 units tall, feet at the origin. */
export function showMascot(paint) {
  const canvas = byId("mascot");
  canvas.hidden = false;
  const size = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.width = canvas.height = size;
  const ctx = canvas.getContext("2d");
  ctx.scale(size / MASCOT_UNITS, size / MASCOT_UNITS);
  ctx.translate(MASCOT_UNITS / 2, MASCOT_UNITS * 0.85);
  paint(ctx);
}
