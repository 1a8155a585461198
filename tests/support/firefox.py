"""Firefox through geckodriver, with WebGPU on a software GPU."""

import json
import re
import subprocess
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from tests.support.extras import needs, on_lavapipe

PREFERENCES = {"dom.webgpu.enabled": True, "gfx.webgpu.ignore-blocklist": True}
ENTER = "\ue007"


class Firefox:
    def __init__(self, port):
        self._port, self._url = int(port), "/session"
        options = {
            "binary": str(needs("bin/FirefoxApp/firefox")),
            "args": ["-headless"],
            "prefs": PREFERENCES,
        }
        wanted = {"moz:firefoxOptions": options, "timeouts": {"script": 200_000}}
        self._url += "/" + self.call("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def call(self, path, method="POST", **body):
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            connection.request(method, self._url + path, json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def evaluate(self, expression):
        return self.call("/execute/sync", script=f"return {expression}", args=[])

    def until(self, expression, seconds=150):
        deadline = time.monotonic() + seconds
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline, self.evaluate("document.body.innerText")
            time.sleep(0.2)
        return value

    def type(self, selector, text):
        (element,) = self.until(f"document.querySelector({selector!r})").values()
        self.call(f"/element/{element}/value", text=text)


@contextmanager
def firefox():
    command = [needs("bin/geckodriver"), "--port", "0", "--log", "info"]
    with subprocess.Popen(command, env=on_lavapipe(), stdout=subprocess.PIPE, text=True) as process:
        try:
            browser = Firefox(re.search(r"Listening on \S+:(\d+)", process.stdout.readline())[1])
            try:
                yield browser
            finally:
                browser.call("", "DELETE")
        finally:
            process.terminate()
