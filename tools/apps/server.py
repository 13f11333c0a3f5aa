"""Serves the browsers' page on localhost, and adds what the page posts to a log."""

import threading
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Iterator

PAGE = Path(__file__).with_name("page.html")


@contextmanager
def serve_page(log: Path) -> Iterator[str]:
    """Gives the page's address."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self, body: bytes) -> None:
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self) -> None:
            self.answer(PAGE.read_bytes())

        def do_POST(self) -> None:
            with log.open("ab") as file:
                file.write(self.rfile.read(int(self.headers["Content-Length"])))
            self.answer(b"")

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
