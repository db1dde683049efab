// Answers fetch and XMLHttpRequest as a server would.

const fixed = (owner, name, value) => Object.defineProperty(owner, name, { value, configurable: true });

/** Gives the status of the answer. Only a server could take data. */
const statusOf = (path, method) => (!files.has(path) ? 404 : /^(GET|HEAD)$/i.test(method) ? 200 : 405);

wrapConstructor("Request", (input, ...rest) => [input instanceof Request ? input : new URL(input, baseOf()), ...rest]);

self.fetch = ((realFetch) =>
  async function fetch(input, options) {
    const request = input instanceof Request ? input : null;
    const address = request?.url ?? withScheme(input);
    const path = pathOf(address);
    if (path === null) return realFetch(request ?? address, options);
    (options?.signal ?? request?.signal)?.throwIfAborted();
    const status = statusOf(path, options?.method ?? request?.method ?? "GET");
    if (status === 404) noteMissing(path);
    const body = status === 200 ? blobOf(path) : new Blob([]);
    const headers = { "Content-Type": body.type, "Content-Length": body.size };
    const response = new Response(body, { status, statusText: status === 200 ? "OK" : "", headers });
    return fixed(response, "url", new URL(address, baseOf()).href);
  })(self.fetch.bind(self));

const emptyUrl = createUrl(new Blob([]));
const lacking = new WeakMap(); // Some code opens a request only to look at it.

wrap(XMLHttpRequest.prototype, "open", function (open, method, address, ...rest) {
  for (const name of ["status", "statusText", "responseURL"]) delete this[name];
  lacking.delete(this);
  const path = pathOf((address = withScheme(address)));
  if (path === null) return open(method, address, ...rest);
  const status = statusOf(path, method);
  if (status === 404) lacking.set(this, path);
  if (status !== 200) fixed(fixed(this, "status", status), "statusText", "");
  fixed(this, "responseURL", new URL(address, baseOf()).href);
  return open("GET", status === 200 ? urlOf(path) : emptyUrl, ...rest);
});
wrap(XMLHttpRequest.prototype, "send", function (send, ...given) {
  if (lacking.has(this)) noteMissing(lacking.get(this));
  return send(...given);
});
