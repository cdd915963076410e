"""Makes report.png, the README's picture, from the demo. It needs Chromium on PATH."""

import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

ODDWATCH = [sys.executable, "-m", "oddwatch"]
WINDOW = {"width": 1200, "height": 900}

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright, ExitStack() as stack:
    run = Path(folder) / "run"
    subprocess.run([*ODDWATCH, "demo", "--no-open", "-o", folder], check=True)
    server = subprocess.Popen([*ODDWATCH, "serve", run, "--no-open"], stderr=subprocess.PIPE, text=True)
    stack.enter_context(server)
    stack.callback(server.terminate)
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=WINDOW)
    page.goto(re.search(r"http://\S+", server.stderr.readline())[0])
    for part in ("#timeline canvas", "#why image", "#how-many"):
        page.locator(part).first.wait_for()
    page.wait_for_timeout(2000)  # for the pictures
    page.evaluate("document.querySelector('video').controls = false")  # they hide a third of the picture
    review = page.locator("#review").bounding_box()
    top = {"x": 0, "y": 0, "width": WINDOW["width"], "height": review["y"] + review["height"] + 8}
    shot = page.screenshot(clip=top, full_page=True)

# Fewer levels of each colour make the file much smaller.
pixels = np.rint(cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_COLOR) / 5).astype(np.uint8) * 5
cv2.imwrite(str(Path(__file__).with_name("report.png")), pixels, [cv2.IMWRITE_PNG_COMPRESSION, 9])
