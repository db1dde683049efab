"""Web sites of the tests' own, on loopback."""

import contextlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        if self.headers.get("Upgrade"):
            self.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: echo\r\nConnection: Upgrade\r\n\r\n")
            self._echo()
        elif self.path.startswith("/mib/"):
            self._answer([bytes(range(256)) * 4096] * int(self.path[5:]))
        elif self.path in self.server.files:
            self._answer([self.server.files[self.path]])
        else:
            self._answer([b"hello"])

    def do_POST(self):
        self.server.requests.append((self.path, self.headers))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers.get("Transfer-Encoding") and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        self._answer([body])

    def do_CONNECT(self):
        """Accept a tunnel as a company's proxy would, but end it here."""
        self.server.requests.append((self.path, self.headers))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.close_connection = False

    def _answer(self, chunks):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(sum(map(len, chunks))))
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)

    def _echo(self):
        while data := self.rfile.read1(4096):
            self.wfile.write(data)


class Site(ThreadingHTTPServer):
    """A web site. GET says hello, or sends one of `files`, or N MiB for /mib/N. POST echoes."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, address="127.0.0.2"):
        """Start serving. Not on 127.0.0.1, which programs in a sandbox take for their own."""
        self.requests, self.files, self.connections, self.open = [], {}, 0, set()
        super().__init__((address, 0), _Handler)
        self.port = self.server_port
        self.host = f"{address}:{self.port}"
        self.url = f"http://{self.host}/"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self):
        self.socket.bind(self.server_address)  # The base class would look its own name up.
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, request, _):
        self.connections += 1
        self.open.add(request)
        return True

    def close_request(self, request):
        self.open.discard(request)
        request.close()

    def handle_error(self, *_):
        pass

    def __exit__(self, *_):
        self.shutdown()
        for request in list(self.open):
            with contextlib.suppress(OSError):
                request.shutdown(socket.SHUT_RDWR)
        self.server_close()
