// Lets the kit fetch the game's files. Import it first.

import { existsSync, readFileSync } from "node:fs";

globalThis.fetch = async (path) => new Response(readFileSync(existsSync("public") ? `public/${path}` : path));
