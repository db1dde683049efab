// Loads levels.json, the tile maps that the creator can paint.

import { fetchJson } from "./files.js";

/** Returns the levels, each laid over `defaults`, with rows of one length. */
export async function loadLevels(defaults = {}) {
  try {
    const { version = 1, legend, levels } = await fetchJson("levels.json");
    if (version !== 1) throw new Error('this kit reads only "version": 1');
    if (!Object.keys(legend ?? {}).length || !levels?.length) throw new Error('it needs a "legend" and "levels"');
    return levels.map((level, i) => ({ ...defaults, name: `Level ${i + 1}`, ...level, rows: tidyRows(level, i, legend) }));
  } catch (error) {
    throw new Error(`levels.json: ${error.message}`);
  }
}

/** Pads short rows, and adds any missing tile that a level has one of, so that a half-painted level runs. */
function tidyRows({ rows }, index, legend) {
  if (!Array.isArray(rows) || !rows.length || rows.some((row) => typeof row !== "string")) {
    throw new Error(`level ${index + 1} needs "rows", a list of texts`);
  }
  // JavaScript lists digits first, whatever their place in the file.
  const symbols = Object.keys(legend);
  const empty = symbols[0] === "0" ? "0" : (symbols.find((symbol) => !/\d/.test(symbol)) ?? symbols[0]);
  const width = Math.max(1, ...rows.map((row) => [...row].length));
  const cells = rows.flatMap((row) => Array.from({ length: width }, (_, x) => [...row][x] ?? empty));
  const missing = symbols.filter((symbol) => legend[symbol].one && !cells.includes(symbol));
  missing.forEach((symbol, i) => {
    console.warn(`levels.json: level ${index + 1} has no ${legend[symbol].name ?? symbol}, so one was put in.`);
    cells[Math.max(0, i % 2 ? cells.lastIndexOf(empty) : cells.indexOf(empty))] = symbol;
  });
  return rows.map((_, y) => cells.slice(y * width, (y + 1) * width).join(""));
}
