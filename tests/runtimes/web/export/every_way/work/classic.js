importScripts("one.js"); onmessage = async (e) =>
            postMessage(e.data + one + (await (await fetch("../data/level.json")).json()).size);