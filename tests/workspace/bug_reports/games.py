"""Small games whose state shows the least difference in time, luck or input."""

_CANVAS = '<body style="margin:0"><canvas id=c width=320 height=240 style="display:block"></canvas>'

FRAMES = f"""{_CANVAS}<script type=module>
const pen = c.getContext('2d'), held = new Set(), seen = [];
const world = {{x: 0, sum: 0, frames: 0, best: +localStorage.best || 0, pad: 0, level: 1}};
let speed = (await (await fetch('tweaks.json')).json()).tweaks.speed.value;
let last = performance.now();
const picture = Object.assign(new Image(), {{src: 'hero.svg'}});
picture.onload = () => seen.push(['picture', world.frames]);
addEventListener('tweaks', (event) => {{ speed = event.detail.speed; event.preventDefault() }});
onkeydown = (event) => {{
  held.add(event.code), seen.push([event.key, event.keyCode, event.timeStamp, Date.now()]);
  localStorage.best = ++world.best;
  setTimeout(() => seen.push(['later', world.frames, performance.now()]), 30);
}};
onkeyup = (event) => held.delete(event.code);
onresize = () => seen.push([innerWidth, innerHeight, devicePixelRatio]);
requestAnimationFrame(function frame(now) {{
  world.x += held.has('ArrowRight') * speed * (now - last), last = now, world.frames++;
  world.sum += Math.random() + performance.now() / 1e3 + speed;
  world.pad += navigator.getGamepads()[0]?.axes[0] ?? 0;
  pen.fillStyle = '#12ab34', pen.fillRect(0, 0, 320, 240);
  pen.fillStyle = 'red', pen.fillRect(world.x % 300, 100, 20, 20);
  requestAnimationFrame(frame);
}});
window.playpen = {{
  state: () => ({{...world, seen, held: [...held]}}),
  scenes: {{cave: () => world.level = 2 + Math.random()}},
}};
</script>"""
FRAMES_FILES = {
    "index.html": FRAMES,
    "tweaks.json": '{"version": 1, "tweaks": {"speed": {"value": 0.1}}}',
    "hero.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"/>',
}

# It offers no state, so that it is judged by its picture.
SNAKE = f"""{_CANVAS}<script>
const pen = c.getContext('2d'), luck = () => Math.floor(Math.random() * 12);
var body = [[luck(), luck()]], way = [1, 0], steps = 0, food = [];
onkeydown = (event) => way = {{ArrowDown: [0, 1], ArrowRight: [1, 0]}}[event.code] ?? way;
setInterval(() => food = [luck(), luck()], 70);
setInterval(() => {{
  body = [body[0].map((part, axis) => (part + way[axis]) % 12), ...body.slice(0, 6)], steps++;
  pen.fillStyle = '#12ab34', pen.fillRect(0, 0, 320, 240), pen.fillStyle = 'white';
  for (const [x, y] of [food, ...body]) pen.fillRect(x * 20, y * 20, 18, 18);
  pen.fillText(steps + ' steps', 250, 20);
}}, 40);
</script>"""

DRAGGING = """<body style="margin:0; height:900px; touch-action:none">
<div style="position:absolute; left:0; top:0; width:60px; height:60px; background:red"></div>
<form style="position:absolute; left:100px; top:150px">
<input name=who size=4><input name=word type=password size=4>
<label style="display:block"><input type=checkbox> Hard</label><button>Go</button></form>
<script>
var seen = [];
const [card, form] = document.querySelectorAll('div, form');
let grip = null;
card.onpointerdown = (e) => { card.setPointerCapture(e.pointerId), grip = [e.offsetX, e.offsetY] };
card.onpointermove = (e) => {
  if (grip) card.style.translate = `${e.clientX - grip[0]}px ${e.clientY - grip[1]}px`;
};
card.onpointerup = (e) => { grip = null, seen.push([e.pointerType, e.pageX, Math.random()]) };
card.ontouchmove = (e) => seen.push(['finger', e.touches[0].clientX, e.targetTouches.length]);
form.onchange = (e) => seen.push(['change', e.target.name, e.target.checked]);
form.onsubmit = (e) => { e.preventDefault(), seen.push(['submit', form.who.value]) };
window.playpen = {state: () => ({
  seen, at: card.style.translate, scrollY, focus: document.activeElement.name ?? '',
  size: [innerWidth, innerHeight, navigator.maxTouchPoints],
})};
</script>"""

# Its luck comes from a worker, whose generator no recording holds.
WITH_A_WORKER = f"""{_CANVAS}<script>
var level = 0;
const source = new Blob(['postMessage(Math.random())'], {{type: 'text/javascript'}});
new Worker(URL.createObjectURL(source)).onmessage = (event) => level = event.data;
window.playpen = {{state: () => ({{level}})}};
</script>"""

# The bug: the wall is tested only as a key goes down, so a held key walks through it.
WALL = f"""{_CANVAS}<script>
const pen = c.getContext('2d');
var x = 0, isHeld = false, frames = 0, last = null;
onkeydown = (event) => {{
  if (event.code === 'KeyF') setTimeout(() => {{ for (;;); }}, 20);
  if (event.code === 'ArrowRight' && x < 40) isHeld = true, console.log('walking from ' + x);
}};
onkeyup = () => isHeld = false;
requestAnimationFrame(function frame(now) {{
  if (isHeld) x += 0.2 * (now - last); /* the fix */
  last = now, frames++;
  pen.fillStyle = '#12ab34', pen.fillRect(0, 0, 320, 240);
  pen.fillStyle = 'black', pen.fillRect(60, 90, 5, 40);
  pen.fillStyle = 'red', pen.fillRect(x, 100, 20, 20);
  requestAnimationFrame(frame);
}});
window.playpen = {{state: () => ({{x, isHeld}})}};
</script>"""
# It also draws more luck, and starts timers that the recording knows nothing of.
FIXED_WALL = WALL.replace(
    "/* the fix */", "if (x > 40) x = 40, setTimeout(() => window.bumped = Math.random(), 15);"
)
