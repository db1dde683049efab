// Runs one command in the peer's sandbox for each line of input, and prints the seconds it took.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [entry, settings] = process.argv.slice(2);
const { SandboxManager } = await import(entry);
await SandboxManager.initialize(JSON.parse(readFileSync(settings, 'utf8')));
for await (const command of createInterface({ input: process.stdin })) {
  const began = performance.now();
  const wrapped = await SandboxManager.wrapWithSandbox(command);
  const [status] = await once(spawn(wrapped, { shell: true, stdio: ['ignore', 'ignore', 'inherit'] }), 'exit');
  SandboxManager.cleanupAfterCommand();
  if (status !== 0) throw new Error(`${command} ended with ${status}`);
  console.log((performance.now() - began) / 1000);
}
await SandboxManager.reset();
process.exit();
