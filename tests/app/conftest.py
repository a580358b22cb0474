import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest


class Running(NamedTuple):
    address: str
    process: subprocess.Popen
    temporary: Path
    """What the app takes for the system's temporary folder."""


@pytest.fixture(scope="session")
def start_app(tmp_path_factory):
    @contextmanager
    def start():
        temporary = tmp_path_factory.mktemp("temporary")
        command = [sys.executable, "-m", "cognorm", "app", "--no-browser"]
        environment = os.environ | {"TMPDIR": str(temporary)}
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
            try:
                yield Running(process.stdout.readline().decode().strip(), process, temporary)
            finally:
                process.terminate()

    return start


@pytest.fixture(scope="session")
def app(start_app):
    """One app for all the tests. Opening a data file starts its project afresh."""
    with start_app() as running:
        yield running


@pytest.fixture
def page(browser, app):
    """The app on a small laptop. No script may fail, or ask anything of another address."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(120_000)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith(app.address) or faults.append(sent.url))
    page.goto(app.address)
    yield page
    context.close()
    assert faults == []
