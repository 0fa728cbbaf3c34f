"""A hub on loopback that answers as huggingface_hub expects of the real one.

A small file is redirected within the hub and has Git's SHA-1 as its ETag. A large one is
redirected to a second server, with its SHA-256 and size in X-Linked headers.
"""

import hashlib
import io
import re
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class MockHub:
    def __init__(self):
        self.commits = {}  # (repository, commit): {name: bytes}
        self.main = {}
        self.requests = []  # (server, method, path, headers)
        self.token = None
        self.cuts = []  # for each next download of a large file, the bytes to send before hanging up
        self.corrupt = False
        self.ranges = True
        self.refusals = []  # for each next request, a status and headers to answer with
        self.expired = set()  # tokens
        self.before_sending = lambda: None  # a large file
        self.servers = [self._serve("hub"), self._serve("storage")]
        self.url, self.storage_url = (f"http://127.0.0.1:{server.server_port}" for server in self.servers)

    def publish(self, repository, files):
        commit = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        self.commits[repository, commit] = files
        self.main[repository] = commit
        return commit

    def publish_gtzan(self, members):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
        self.publish("datasets/marsyas/gtzan", {"data/genres.tar.gz": buffer.getvalue()})

    def close(self):
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def _serve(self, role):
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                hub.requests.append((role, self.command, self.path, self.headers))
                status, headers, body, cut = hub._answer(self)
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(body)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body[:cut])

            do_GET = do_HEAD = answer

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    def _answer(self, request):
        route = re.fullmatch(r"/(?:(stored|cached)/)?(.+)/resolve/([^/]+)/(.+)", urlsplit(request.path).path)
        if self.refusals:
            return *self.refusals.pop(0), b"", None
        if (request.headers["Authorization"] or "").removeprefix("Bearer ") in self.expired:
            return 401, {"X-Error-Message": "OAuth token has expired"}, b"", None
        if not route:
            return 404, {}, b"", None
        place, repository, revision, name = route.groups()
        allowed = (
            place == "stored" or not self.token or request.headers["Authorization"] == f"Bearer {self.token}"
        )
        if repository not in self.main or not allowed:
            return 401, {"X-Error-Code": "RepoNotFound"}, b"", None
        commit = self.main[repository] if revision == "main" else revision
        content = self.commits.get((repository, commit), {}).get(name)
        if content is None:
            return 404, {"X-Error-Code": "EntryNotFound"}, b"", None
        if place == "stored":
            return self._download(request, content)
        path, headers = f"{repository}/resolve/{commit}/{name}", {"X-Repo-Commit": commit}
        if not name.endswith(".json"):
            headers |= {
                "X-Linked-Etag": f'"{hashlib.sha256(content).hexdigest()}"',
                "X-Linked-Size": len(content),
            }
            return 302, headers | {"Location": f"{self.storage_url}/stored/{path}"}, b"Found", None
        blob = f"blob {len(content)}\0".encode() + content
        etag = f'"{hashlib.sha1(blob).hexdigest()}"'
        if not place:
            return 307, headers | {"X-Linked-Etag": etag, "Location": f"/cached/{path}"}, b"Moved", None
        return 200, headers | {"ETag": etag}, content, None

    def _download(self, request, content):
        cut = self.cuts.pop(0) if self.cuts and request.command == "GET" else None
        self.before_sending()
        content = content[::-1] if self.corrupt else content
        if not (self.ranges and request.headers["Range"]):
            return 200, {}, content, cut
        start = int(request.headers["Range"][6:-1])
        return (
            206,
            {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"},
            content[start:],
            cut,
        )
