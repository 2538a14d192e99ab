"""A file server for download tests."""

import hashlib
import socket
import struct
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers.get("Range")
        server.requests.append((self.path, wanted))
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, int):
            self.send_response(fault)
            self.send_header("Retry-After", "7")
            self.send_header("Content-Length", "0")
            return self.end_headers()
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return self.connection.close()
        if (content := server.files.get(self.path)) is None:
            return self.send_error(404)
        start = int(wanted.removeprefix("bytes=").rstrip("-")) if wanted and server.ranges else 0
        if start >= len(content):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Type", "text/html" if content[:1] == b"<" else "application/x")
        self.send_header("Content-Length", str(len(content) - start))
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)  # as the hub does
        self.end_headers()
        server.tokens.append(self.headers.get("Authorization"))
        if fault == "stall":
            self.rfile.read(1)  # until the client gives up
        elif self.command == "GET":
            self.wfile.write(content[start:][: server.drop_after])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    """Serves `files` on loopback, and hangs up after `drop_after` bytes if that is set. The
    first requests meet the `faults`: a status, "reset", "stall", or None for none."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.requests, httpd.ranges, httpd.drop_after = {}, [], True, None
        httpd.faults, httpd.tokens = [], []
        httpd.url = f"{'https' if tls else 'http'}://127.0.0.1:{httpd.server_port}"
        if tls:
            httpd.socket = tls.wrap_socket(httpd.socket, server_side=True)
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()
