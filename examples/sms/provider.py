#!/usr/bin/env python3
"""Stands in for an SMS provider on port 9000, and prints what it is asked to send."""

import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Provider(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode(errors="replace")
        print(f"{time.strftime('%X')} {body}\n", end="", flush=True)  # one write, since requests overlap
        self.send_response_only(204)
        self.end_headers()


ThreadingHTTPServer(("127.0.0.1", 9000), Provider).serve_forever()
