"""Who gets an answer, and what is left behind. Every request goes to the test's own app."""

import signal
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from cognorm.app.server import _listen


def ask(app, path, method="GET", body=None, **headers):
    """`{token}` in the path stands for the right one."""
    address = urlsplit(app.address)
    connection = HTTPConnection(address.hostname, address.port, timeout=120)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, path.format(token=address.path.strip("/")), body, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def upload(app, name, content):
    part = f'Content-Disposition: form-data; name="files"; filename="{name}"\r\n\r\n{content}'
    body, kind = f"--b\r\n{part}\r\n--b--\r\n", "multipart/form-data; boundary=b"
    return ask(app, "/{token}/make/data", "POST", body, Content_Type=kind)


@pytest.mark.parametrize("path", ["make/data", "static/app.js", "make/study.toml"])
def test_every_path_needs_the_token(app, path):
    assert ask(app, "/{token}/" + path).status == 200
    for start in ("/", "//", "/wrong/", "/{token}x/", "/{token:.8}/", "/%C3%A9/"):
        assert ask(app, start + path).status == 403


def test_other_hosts_and_origins_are_refused(app):
    port, path = urlsplit(app.address).port, "/{token}/make/close"
    assert ask(app, path, "POST", Origin=f"http://127.0.0.1:{port}").status == 303
    assert ask(app, path, "POST", Host=f"localhost:{port}").status == 303
    for origin in ("null", "http://other.example", "http://127.0.0.1"):
        assert ask(app, path, "POST", Origin=origin).status == 403
    for host in (f"other.example:{port}", "127.0.0.1", ""):
        assert ask(app, path, "POST", Host=host, Origin=f"http://{host}").status == 403


def test_a_page_may_not_be_stored_framed_or_load_from_elsewhere(app):
    headers = ask(app, "/{token}/make/data").headers
    assert headers["Cache-Control"] == "no-store" and "Set-Cookie" not in headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


def test_it_listens_on_the_loopback_address_alone():
    with _listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_a_port_in_use_is_refused_plainly(app, cli):
    refusal = cli("app", "--no-browser", "--port", urlsplit(app.address).port, refuses=True)
    assert "Cannot use port" in refusal.stderr and not refusal.stdout


def test_an_oversized_upload_is_refused_before_it_is_sent(app):
    assert ask(app, "/{token}/make/data", "POST", Content_Length=str(3 * 2**30)).status == 413


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_uploads_are_private_and_go_when_it_stops(start_app, name):
    with start_app() as app:
        upload(app, "../../people.csv", "age,moca\n" + "".join(f"7{i},2{i}\n" for i in range(10)))
        (folder,) = app.temporary.iterdir()
        assert [Path(file).name for file in folder.glob("*/*")] == ["people.csv"]
        assert folder.stat().st_mode & 0o077 == 0
        app.process.send_signal(getattr(signal, name))
        assert app.process.wait(60) == 0
        assert list(app.temporary.iterdir()) == []
