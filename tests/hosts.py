"""Other hosts, played on loopback."""

import contextlib
import socket
import socketserver
import threading


def http_answer(body, status="200 OK"):
    body = body.encode() if isinstance(body, str) else body
    return f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


@contextlib.contextmanager
def http_host(answer):
    """Yields an address. The answer is bytes, or a function that is given the connection and an event for the end."""
    ending = threading.Event()

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            with contextlib.suppress(OSError):
                if callable(answer):
                    answer(self.connection, ending)
                else:
                    self.connection.sendall(answer)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            ending.set()
            server.shutdown()


def silent(connection, ending):
    ending.wait()


@contextlib.contextmanager
def closed_port():
    """The port stays bound, so that nobody else takes it, and nothing listens on it."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def name_of(address):
    return address.split("://")[1]
