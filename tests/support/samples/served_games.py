"""Games that are played through their own scripts."""

import json

from tests.support.machine import put
from tests.support.samples.games import GAME

PAGE = '<!doctype html><body style="margin:0"><canvas id="c" width="640" height="480"></canvas>'
PAGE += '<script src="game.js"></script>'
SERVER = """const fs = require('fs'), base = process.env.BASE ?? '/';
const server = require('http').createServer((request, response) => {
  if (!request.url.startsWith(base)) return response.writeHead(404).end();
  const name = request.url.slice(base.length) || 'index.html';
  if (!fs.existsSync('src/' + name)) return response.writeHead(404).end();
  response.setHeader('Content-Type', name.endsWith('html') ? 'text/html' : 'text/javascript');
  response.end(fs.readFileSync('src/' + name));
}).listen(0, () => {
  if (!process.env.QUIET) console.log(`\\x1b[32mhttp://localhost:${server.address().port}${base}`);
});
"""
BUILDER = """require('fs').cpSync('src', 'dist', {recursive: true});
require('fs').cpSync('page.txt', 'dist/index.html');
"""


def put_package(folder, **fields):
    return put(folder / "package.json", json.dumps({"name": "game", "version": "1.0.0", **fields}))


def put_served_game(folder, *, before="", scripts=None, script=GAME, **fields):
    """Write a game with a dev server and a build. The server runs the code `before` first."""
    put(folder / "src/index.html", PAGE)
    put(folder / "src/game.js", script)
    put(folder / "server.js", before + SERVER)
    put(folder / "make.js", BUILDER)
    put_package(folder, scripts=scripts or {"dev": "node server.js"}, **fields)
    return folder
