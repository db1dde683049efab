// Lets the kit fetch the game's files. Import it first.

import { readFileSync } from "node:fs";

globalThis.fetch = async (path) => new Response(readFileSync(path));
