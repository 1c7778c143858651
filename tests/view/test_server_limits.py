"""What the view's server does with awkward requests, and what it prints."""

import re
import signal
import socket
import subprocess
import sys
from urllib.request import urlopen

import pytest


def test_a_body_of_unstated_length_is_refused(project, serve):
    viewer = serve(project)
    chunked = {"Transfer-Encoding": "chunked"}
    assert viewer.post("overview", None, **chunked)[0] == 411
    assert viewer.post("overview", None, **chunked, **{"Content-Length": "2"})[0] == 411


def test_refusals_and_redirects_carry_the_protective_headers(project, serve):
    viewer = serve(project)
    for method, path, expected in [("GET", "/", 403), ("GET", f"/{viewer.token}", 302), ("PUT", "/", 405)]:
        status, _, headers = viewer.request(method, path)
        assert (status, headers["Cache-Control"]) == (expected, "no-store")


def test_a_bug_is_shown_on_the_terminal_without_the_token(project, serve, monkeypatch, capsys):
    viewer = serve(project)
    monkeypatch.setattr("historian.view.api.Api.call", lambda *_: 1 / 0)
    assert viewer.post("overview", "{}")[0] == 500
    printed = capsys.readouterr().err
    assert "ZeroDivisionError" in printed and viewer.token not in printed


def test_ctrl_c_ends_it_quietly_during_a_request(project):
    with subprocess.Popen(
        [sys.executable, "-I", "-m", "historian", "view", "--no-open"],
        cwd=project.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as view:
        try:
            url, port, path = re.search(r"(http://[\d.]+:(\d+)(\S+))", view.stdout.readline()).groups()
            host = f"127.0.0.1:{port}"
            head = f"POST {path}api/find HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{host}\r\n"
            unfinished = f"{head}Content-Length: 9\r\n\r\n".encode()
            with socket.create_connection(("127.0.0.1", int(port))) as abandoned:
                abandoned.sendall(unfinished)
            with socket.create_connection(("127.0.0.1", int(port))) as waiting:
                waiting.sendall(unfinished)
                urlopen(url).close()
                with pytest.raises(OSError, match="404"):
                    urlopen(f"{url}missing")
                view.send_signal(signal.SIGINT)
                assert view.wait(60) == 0
            assert (view.stdout.read(), view.stderr.read()) == ("Press Ctrl-C to stop.\n", "")
        finally:
            view.kill()
