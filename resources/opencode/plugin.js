// Runs inside OpenCode, and speaks to the studio over the stdio that ACP already uses.
// See studio/engines/external/opencode/ for the other end.

const waiting = new Map();
let count = 0;

function send(message) {
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
}

function ask(method, params) {
  if (count === 0) listen(); // Any sooner would take ACP's first messages from it.
  const id = `studio-${++count}`;
  return new Promise((resolve) => {
    waiting.set(id, resolve);
    send({ id, method, params });
  });
}

function listen() {
  const decoder = new TextDecoder();
  let rest = "";
  process.stdin.on("data", (data) => {
    const lines = (rest + decoder.decode(data, { stream: true })).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      try {
        const answer = JSON.parse(line);
        waiting.get(answer.id)?.(answer);
        waiting.delete(answer.id);
      } catch {
        // The end of a line that began before this was listening.
      }
    }
  });
}

export const Studio = async () => {
  send({ method: "_studio/ready" });
  return {
    async "tool.execute.before"({ tool, callID }, { args }) {
      const call = { toolCallId: callID, name: tool, rawInput: args };
      const { result } = await ask("_studio/permit", call);
      if (result?.refusal !== null) throw new Error(result?.refusal ?? "Nothing ran.");
    },

    // A turn that failed leaves two of the creator's messages in a row, which some local models'
    // templates refuse. Every later turn would then fail too.
    async "experimental.chat.messages.transform"(_, { messages }) {
      const joined = [];
      for (const message of messages) {
        const { role, error } = message.info;
        const hasSaid = message.parts.some((part) => part.text || part.type === "tool");
        const isLeftOut = !hasSaid || (error && error.name !== "MessageAbortedError");
        if (role === "assistant" && isLeftOut) continue;
        const earlier = role === "user" && joined.at(-1)?.info.role === "user" && joined.pop();
        joined.push(earlier ? { ...message, parts: [...earlier.parts, ...message.parts] } : message);
      }
      messages.splice(0, messages.length, ...joined);
    },

    async "shell.env"(_, { env }) {
      const home = process.env.HOME;
      Object.assign(env, {
        XDG_CONFIG_HOME: `${home}/.config`,
        XDG_CACHE_HOME: `${home}/.cache`,
        XDG_DATA_HOME: `${home}/.local/share`,
        XDG_STATE_HOME: `${home}/.local/state`,
        OPENCODE_AUTH_CONTENT: "",
        OPENCODE_SERVER_PASSWORD: "",
      });
    },

    async event({ event: { type, properties } }) {
      const { status, part } = properties ?? {};
      if (type === "session.status" && status?.type === "retry") {
        const seconds = Math.max(0, (status.next - Date.now()) / 1000);
        send({ method: "_studio/retry", params: { ...status, seconds } });
      }
      if (type === "message.part.updated" && part?.type === "step-finish") {
        const usage = {
          inputTokens: part.tokens.input,
          outputTokens: part.tokens.output,
          thoughtTokens: part.tokens.reasoning,
          cachedReadTokens: part.tokens.cache.read,
          cachedWriteTokens: part.tokens.cache.write,
        };
        send({ method: "_studio/used", params: { usage, cost: part.cost } });
      }
    },
  };
};
