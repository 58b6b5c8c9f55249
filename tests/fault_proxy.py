"""An HTTP proxy on 127.0.0.1 that stands in front of a real search server and misbehaves."""

import http.client
import json
import re
import socket
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    def lines(self):
        return [json.loads(line) for line in self.body.splitlines()]

    def with_lines(self, lines):
        return replace(self, body=b"".join(json.dumps(line).encode() + b"\n" for line in lines))


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)

    @classmethod
    def of(cls, status, content):
        return cls(status, json.dumps(content).encode(), {"content-type": "application/json"})

    def json(self):
        return json.loads(self.body)


class FaultProxy:
    """Passes requests on, for the length of a `with` block, and keeps them in `requests`.

    With `as_elasticsearch`, OpenSearch behind it is acceptable to the official Elasticsearch
    client: that client's media types become plain ones, and replies name the product it expects.
    """

    def __init__(self, upstream, as_elasticsearch=False, tls=None, record=True):
        self.requests = []
        self._upstream = urlsplit(upstream).netloc
        self._as_elasticsearch = as_elasticsearch
        self._record = record
        self._faults = []
        self._lock = threading.Lock()
        self._server = _Server(self._answer, tls)
        self._placeholder = socket.socket()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._close()
        self._placeholder.close()

    def stop(self):
        """Refuse new connections and cut the open ones, as a dead host does.

        The port stays taken, or another test's server could get it and answer.
        """
        self._close()
        self._placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._placeholder.bind(self._server.server_address)

    def _close(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def inject(self, part_of_target, fault, times=float("inf")):
        """Let `fault(request, forward)` give the `Response`, or None to cut the connection."""
        self._faults.append({"part": part_of_target, "fault": fault, "left": times})

    def heal(self):
        self._faults.clear()

    def sent(self, part_of_target):
        return [request for request in self.requests if part_of_target in request.target]

    def _answer(self, request):
        if self._record:
            self.requests.append(request)
        response = self._fault_for(request)(request, self._forward)
        if response and self._as_elasticsearch:
            response.headers["x-elastic-product"] = "Elasticsearch"
        return response

    def _fault_for(self, request):
        with self._lock:
            for rule in self._faults:
                if rule["part"] in request.target and rule["left"] > 0:
                    rule["left"] -= 1
                    return rule["fault"]
        return lambda request, forward: forward(request)

    def _forward(self, request):
        headers = {k: v for k, v in request.headers.items() if k in ("accept", "content-type")}
        if self._as_elasticsearch:
            vendor = r"vnd\.elasticsearch\+|; ?compatible-with=\d+"
            headers = {name: re.sub(vendor, "", value) for name, value in headers.items()}
        with closing(http.client.HTTPConnection(self._upstream, timeout=120)) as connection:
            connection.request(request.method, request.target, request.body or None, headers)
            reply = connection.getresponse()
            kept = ("content-type", "x-elastic-product")
            headers = {name: reply.headers[name] for name in kept if name in reply.headers}
            return Response(reply.status, reply.read(), headers)


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, answer, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.connections = set()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(OSError):  # Clients get killed, and time out.
            super().handle()
        self.server.connections.discard(self.connection)

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = int(headers.get("content-length", 0))
        body = self.rfile.read(length)
        request = Request(self.command, self.path, headers, body)
        response = self.server.answer(request) if len(body) == length else None
        if response is None:
            self.close_connection = True
            return
        self.send_response(response.status)
        for name, value in {**response.headers, "content-length": len(response.body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)

    do_POST = do_PUT = do_DELETE = do_HEAD = do_GET

    def log_message(self, *_):
        pass
