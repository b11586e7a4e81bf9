"""An HTTP proxy on loopback that serves a collector under a path, as portals do."""

import http.client
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def proxy(port, prefix, strips, hangs=lambda: False):
    """Yields its URL, and a list of the paths that it has been asked for. A request that comes
    while it `hangs` is never answered."""
    asked = []
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            asked.append(self.path)
            if hangs():
                return closing.wait()
            if not self.path.startswith(prefix):
                return self.send_error(404)
            path = "/" + self.path.removeprefix(prefix) if strips else self.path
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            collector = http.client.HTTPConnection("127.0.0.1", port)
            headers = {**self.headers, "Authorization": "Bearer of-the-portal"}
            collector.request(self.command, path, body, headers)
            reply = collector.getresponse()
            self.send_response(reply.status)
            for name, value in reply.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())
            collector.close()

        do_GET = do_HEAD = do_POST = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}", asked
        finally:
            closing.set()
            server.shutdown()
