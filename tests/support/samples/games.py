"""The smallest game that passes a play-test."""

from tests.support.machine import put

PAGE = '<!doctype html><canvas id="c" width="640" height="480"></canvas>'
PAGE += '<script src="game.js"></script>'
GAME = """const pen = c.getContext('2d'); let x = 100;
addEventListener('keydown', () => { x += 30; });
(function frame() {
  pen.fillStyle = '#124'; pen.fillRect(0, 0, 640, 480);
  pen.fillStyle = '#fc3'; pen.fillRect(x % 560, 200, 80, 80);
  requestAnimationFrame(frame);
})();
"""


def put_game(folder, script=GAME):
    put(folder / "index.html", PAGE)
    return put(folder / "game.js", script)
