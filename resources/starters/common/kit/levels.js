// Loads levels.json, the tile maps that the creator can paint.

import { fetchText } from "./files.js";

/** Returns the levels, each laid over `defaults`, with rows of one length. */
export async function loadLevels(defaults = {}) {
  try {
    const text = await fetchText("levels.json");
    const { version = 1, legend, levels } = JSON.parse(text);
    if (version !== 1) throw new Error('this kit reads only "version": 1');
    if (!Object.keys(legend ?? {}).length || !levels?.length) throw new Error('it needs a "legend" and "levels"');
    // Read from the text, because an object lists digits first, whatever their place in the file.
    const empty = JSON.parse(text.match(/"legend"\s*:\s*\{\s*("(?:\\.|[^"\\])*")/)[1]);
    return levels.map((level, i) => ({ ...defaults, name: `Level ${i + 1}`, ...level, rows: tidyRows(level, i, legend, empty) }));
  } catch (error) {
    throw new Error(`levels.json: ${error.message}`);
  }
}

/** Pads short rows, and adds any missing tile that a level has one of, so that a half-painted level runs. */
function tidyRows({ rows }, index, legend, empty) {
  if (!Array.isArray(rows) || !rows.length || rows.some((row) => typeof row !== "string")) {
    throw new Error(`level ${index + 1} needs "rows", a list of texts`);
  }
  const width = Math.max(1, ...rows.map((row) => [...row].length));
  const cells = rows.flatMap((row) => Array.from({ length: width }, (_, x) => [...row][x] ?? empty));
  const missing = Object.keys(legend).filter((symbol) => legend[symbol].one && !cells.includes(symbol));
  missing.forEach((symbol, i) => {
    console.warn(`levels.json: level ${index + 1} has no ${legend[symbol].name ?? symbol}, so one was put in.`);
    cells[Math.max(0, i % 2 ? cells.lastIndexOf(empty) : cells.indexOf(empty))] = symbol;
  });
  return rows.map((_, y) => cells.slice(y * width, (y + 1) * width).join(""));
}
