"""A correct inference server, with a thread for each request. It listens on loopback, and is its own client."""
import collections
import http.client
import http.server
import threading
from contextlib import closing

import torch

from common import DEVICE, steps
from models import Net, batch

model = Net().to(DEVICE).eval()
recent = collections.deque(maxlen=8)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with torch.inference_mode():
            x, _ = batch(1024)
            recent.append(model(x))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *args):
        pass


with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
    server.daemon_threads = False  # closing then waits for the handlers, so that none runs during the exit
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for step in steps():
        with closing(http.client.HTTPConnection(*server.server_address)) as connection:
            connection.request("GET", f"/{step}")
            assert connection.getresponse().status == 200
    server.shutdown()
