"""A mock of an OpenAI-compatible endpoint on the loopback interface, which follows a script."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class ChatServer(ThreadingHTTPServer):
    """Each request takes the script's next step. The last step is repeated."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.headers = [], [], []
        self.closing = Event()

    def say(self, text, cut=False):
        choice = {"message": {"content": text}, "finish_reason": "length" if cut else "stop"}
        self.respond(200, json.dumps({"choices": [choice]}))

    def respond(self, status, body="", **headers):
        """A `Content_Length` above the body's drops the connection. No status never answers."""
        self.script.append((status, body.encode(), headers))

    def sent(self, number=-1):
        return "\n".join(message["content"] for message in self.requests[number]["messages"])

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.headers.append(self.headers)
        status, body, headers = server.script[min(len(server.requests), len(server.script)) - 1]
        if not status:
            server.closing.wait()
            return
        self.send_response(status)
        usual = {"Content_Length": len(body), "Content_Type": "application/json"}
        for name, value in (usual | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
