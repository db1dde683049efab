// An MCP server on stdio, for the tests. Its first argument says how it misbehaves at the start.
const fs = require("fs");
const { execFileSync } = require("child_process");

const mode = process.argv[2];
const PNG = Buffer.from("\x89PNG\r\n\x1a\n", "latin1").toString("base64");
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (words) => ({ content: [{ type: "text", text: words }] });
const forever = () => setInterval(() => {}, 1000);
const flood = (data) => process.stdout.write(data, () => setImmediate(flood, data));

const tools = {
  echo: (given) => text(JSON.stringify(given)),
  shell: ({ command }) => text(execFileSync("sh", ["-c", `(${command}) 2>&1; true`]).toString()),
  "Draw.It": () => ({ content: [{ type: "image", mimeType: "image/png", data: PNG }] }),
  hang: () => void fs.writeFileSync("hanging", ""),
  crash: () => process.exit(7),
  flood: () => void flood("x".repeat(1 << 16)),
  nonsense: () => "what",
  refuse: () => {
    throw new Error("No such sound.");
  },
};

function answer({ method, params }) {
  if (mode === "stateless" && !params._meta) throw new Error("There is no handshake.");
  if (method === "initialize") return { protocolVersion: params.protocolVersion };
  if (method === "tools/call") return tools[params.name](params.arguments);
  const all = Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } }));
  if (mode === "odd") return { tools: [all[0], 5, { name: "shapeless" }] };
  return params.cursor ? { tools: all.slice(1) } : { tools: [all[0]], nextCursor: "more" };
}

if (mode === "crash") {
  console.error(`Bad token ${process.env.TOKEN}`);
  process.exitCode = 3;
} else if (mode === "hang") forever();
else if (mode === "flood") flood("chatter\n".repeat(1000));
else {
  console.log("A banner, where only messages should be.");
  require("readline")
    .createInterface({ input: process.stdin })
    .on("line", (line) => {
      const message = JSON.parse(line);
      if (!message.method || message.id === undefined) return;
      send({ id: message.id, method: "sampling/createMessage" });
      try {
        const result = answer(message);
        if (result) send({ id: message.id, result });
      } catch (error) {
        send({ id: message.id, error: { code: -32602, message: error.message } });
      }
    });
}
