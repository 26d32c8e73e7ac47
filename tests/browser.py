"""Headless Chromium, driven over WebDriver on loopback."""

import base64
import contextlib

from servers import fetch_json, free_port, running
from stage import eventually

# It needs the first as root and in containers. The last keeps it from every host but this one.
ARGUMENTS = [
    "--no-sandbox",
    "--headless",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Browser:
    def __init__(self, session_url):
        self.session_url = session_url

    def call(self, path, **body):
        return fetch_json(f"{self.session_url}/{path}", body)["value"]

    def devtools(self, command, **parameters):
        return self.call("goog/cdp/execute", cmd=command, params=parameters)

    def evaluate(self, expression):
        return self.call("execute/sync", script=f"return {expression}", args=[])

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map(node => node.innerText)")

    def emulate(self, width, scheme):
        is_phone = width < 600
        metrics = {"width": width, "height": 300, "deviceScaleFactor": 2 if is_phone else 1, "mobile": is_phone}
        self.devtools("Emulation.setDeviceMetricsOverride", **metrics)
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self, path):
        page = self.devtools("Page.getLayoutMetrics")["cssContentSize"] | {"scale": 1}
        picture = self.devtools("Page.captureScreenshot", captureBeyondViewport=True, clip=page)
        path.write_bytes(base64.b64decode(picture["data"]))


@contextlib.contextmanager
def chromium(folder):
    port = free_port()
    with running(["chromedriver", f"--port={port}"], folder / "log"):
        eventually(lambda: "started successfully" in (folder / "log").read_text(), 60)
        options = {"args": [*ARGUMENTS, f"--user-data-dir={folder}/profile"]}
        wanted = {"capabilities": {"alwaysMatch": {"goog:chromeOptions": options}}}
        session = fetch_json(f"http://127.0.0.1:{port}/session", wanted)["value"]["sessionId"]
        url = f"http://127.0.0.1:{port}/session/{session}"
        try:
            yield Browser(url)
        finally:
            fetch_json(url, method="DELETE")
