// The commonest calls are noted in a few instructions each.
//
// The functions are small and take a fixed list of numbers, so that the compiler can put them
// straight into the game's own code. Anything unusual goes on to the general one in canvas.js.

const isNumber = (value) => typeof value === "number";

function shortenCalls(names, make) {
  for (const name of names) Pen[name] = make(actions.indexOf(native[name]), Pen[name]);
}

shortenCalls(["beginPath"], (action, general) => function () {
  if (!hasRoom(this)) return general.call(this);
  lastSheet.last.hasPath = true;
  startNote(action, 0);
});

shortenCalls(["fill", "stroke"], (action, general) => function () {
  const isUsual = arguments.length === 0 && hasRoom(this) && lastSheet.last.hasPath && !lastSheet.isRead;
  if (!isUsual) return general.apply(this, arguments);
  startNote(action, 0);
});

shortenCalls(["moveTo", "lineTo"], (action, general) => function (x, y) {
  if (!(isNumber(x) && isNumber(y) && hasRoom(this))) return general.apply(this, arguments);
  const at = startNote(action, 2);
  const { numbers } = lastSheet;
  (numbers[at] = x), (numbers[at + 1] = y);
});

shortenCalls(["fillRect"], (action, general) => function (x, y, width, height) {
  const isUsual = isNumber(x) && isNumber(y) && isNumber(width) && isNumber(height);
  if (!(isUsual && hasRoom(this) && !lastSheet.isRead)) return general.apply(this, arguments);
  putFour(startNote(action, 4), x, y, width, height);
});

for (const [name, radiusAt] of [["arc", 2], ["roundRect", 4]]) {
  shortenCalls([name], (action, general) => function (a, b, c, d, e) {
    const isUsual = arguments.length === 5 && isNumber(a) && isNumber(b) && isNumber(c) && isNumber(d) && isNumber(e);
    if (!(isUsual && (radiusAt === 2 ? c : e) >= 0 && hasRoom(this))) return general.apply(this, arguments);
    const at = startNote(action, 5);
    putFour(at, a, b, c, d);
    lastSheet.numbers[at + 4] = e;
  });
}

shortenCalls(["ellipse"], (action, general) => function (x, y, wide, high, turn, from, to) {
  const isUsual = arguments.length === 7 && isNumber(x) && isNumber(y) && isNumber(wide) && isNumber(high);
  if (!(isUsual && isNumber(turn) && isNumber(from) && isNumber(to) && wide >= 0 && high >= 0 && hasRoom(this))) {
    return general.apply(this, arguments);
  }
  const at = startNote(action, 7);
  putFour(at, x, y, wide, high);
  putFour(at + 3, high, turn, from, to);
});

function putFour(at, a, b, c, d) {
  const { numbers } = lastSheet;
  (numbers[at] = a), (numbers[at + 1] = b), (numbers[at + 2] = c), (numbers[at + 3] = d);
}
