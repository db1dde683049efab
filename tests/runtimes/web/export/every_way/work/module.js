import {twice} from "../lib/twice.js";
            onmessage = async (e) => postMessage(twice(e.data) +
              (await (await fetch(new URL("../data/level.json", import.meta.url))).json()).size);