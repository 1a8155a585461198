"""Makes the engine's WebGPU act as another device's, by way of device.js."""

import json
from pathlib import Path

from tools.environment import DIST

IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/26.0 Mobile/15E148 Safari/604.1"
)
#: Safari on a Mac says the same.
IPAD = (
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/26.0 Safari/605.1.15"
)


def imitate(page, site, **device):
    """Engines that start from now on meet `device`. Pages opened from now on gather what they do in `reports`."""
    parts = [path.read_text("utf-8") for path in (Path(__file__).with_name("device.js"), DIST / "engine.js")]
    site.put("/engine.js", f"self.DEVICE = {json.dumps(device)};\n{''.join(parts)}")
    page.add_init_script("""window.reports = [];
        (window.reporter = new BroadcastChannel("device")).onmessage = ({ data }) => reports.push(data);""")


def reported(page, key):
    return [report for report in page.evaluate("reports") if key in report]
