"""An inference server, with a thread for each request. It listens on loopback, and is its own client.

`leak` keeps a tensor for each path. It then lies idle for six seconds, prints "idle", and ends when its input does.
"""
import collections
import http.client
import http.server
import sys
import threading
import time
from contextlib import closing

import torch

from common import DEVICE, mode, print_kept, steps
from models import Net, batch

LEAKS = mode("ok", "leak") == "leak"
model = Net().to(DEVICE).eval()
recent = collections.deque(maxlen=8)
sessions = {}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with torch.inference_mode():
            x, _ = batch(1024)
            recent.append(model(x))
            if LEAKS:
                sessions[self.path] = x  # never evicted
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
    print_kept(sessions.values())
    if LEAKS:
        time.sleep(6)
        print("idle", flush=True)
        sys.stdin.read()
    server.shutdown()
