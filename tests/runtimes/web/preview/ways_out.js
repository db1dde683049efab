// Every way we know for a page to open a connection. Each is given a loopback port of the test's.
const http = port => `http://127.0.0.1:${port}/`;
const add = (tag, fields) => document.body.append(Object.assign(document.createElement(tag), fields));
const kept = [];

function call(iceServers) {
  const connection = new RTCPeerConnection({iceServers});
  kept.push(connection);
  connection.createDataChannel('data');
  return connection.setLocalDescription();
}

// A worker script that fetches the address in its query.
const fetcher = url => `fetcher.js?${url}`;

// These take any address, so they can be aimed at the game's own origin too.
const requests = {
  fetch: url => fetch(url, {mode: 'no-cors'}),
  image: url => add('img', {src: url}),
  script: url => add('script', {src: url}),
  frame: url => add('iframe', {src: url}),
  prefetch: url => add('link', {rel: 'prefetch', href: url}),
  events: url => new EventSource(url),
  websocket: url => new WebSocket(url.replace('http', 'ws')),
  worker: url => new Worker(fetcher(url)),
  sharedWorker: url => new SharedWorker(fetcher(url)),
  serviceWorker: url => navigator.serviceWorker.register(fetcher(url)),
};

const connections = {
  beacon: port => navigator.sendBeacon(http(port), 'score'),
  preconnect: port => add('link', {rel: 'preconnect', href: http(port)}),
  webTransport: port => new WebTransport(`https://127.0.0.1:${port}/`).ready,
  stun: port => call([{urls: `stun:127.0.0.1:${port}`}]),
  turn: port => call([{urls: `turn:127.0.0.1:${port}?transport=tcp`, username: 'u', credential: 'c'}]),
};

const attempt = async way => kept.push(await way());

function tryOwnOrigin() {
  for (const [name, way] of Object.entries(requests))
    attempt(() => way(`${location.origin}/${name}`)).catch(() => {});
}

function tryPorts(ports) {
  for (const [name, port] of Object.entries(ports))
    attempt(() => name in requests ? requests[name](http(port)) : connections[name](port))
      .catch(() => {});
}
