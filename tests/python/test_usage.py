import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import poolwright
from conftest import EXAMPLE


@pytest.fixture
def empty_store():
    """A query API that has no series. Gives its URL, and the headers of each request."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"status": "success", "data": {"result": []}}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", heard
        server.shutdown()


def test_usage_is_read_into_a_copy_of_a_snapshot_or_with_a_cluster(empty_store, shop):
    url, heard = empty_store
    prometheus = {"address": url, "history": "2d", "token": "t0ken", "headers": ["X-Team: a"]}
    saved = poolwright.Snapshot.load(EXAMPLE)
    live = poolwright.Cluster(kubeconfig=shop()).snapshot(prometheus=prometheus)
    for snapshot in (saved.with_usage(prometheus), live):
        assert {it["evidence"] for it in snapshot.rightsize()["containers"]} == {"no history"}
    assert saved.rightsize()["nodes_saved"] == 1
    assert [(it["Authorization"], it["X-Team"]) for it in heard] == [("Bearer t0ken", "a")] * 4
    with pytest.raises(poolwright.InputError, match="certificate authority"):
        saved.with_usage({"address": url, "certificate_authority": Path("/nonexistent")})
