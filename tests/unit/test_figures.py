"""Figures in Run's sandbox: SymPy's as SVG, and those of the real matplotlib as PNG."""

import base64
import json
import re
import subprocess
import sys
from xml.etree import ElementTree

from tools.environment import ROOT

DRIVER = """
import json, sys
from tabthink.sandbox.chart import chart
from tabthink.sandbox.surroundings import Figures
drawn = []
figures = Figures(drawn.append, chart)
sys.meta_path.insert(0, figures)
exec(sys.argv[1])
figures.flush()
print(json.dumps(drawn))
"""


def drawn(code):
    found = json.loads(subprocess.check_output([sys.executable, "-c", DRIVER, code], cwd=ROOT / "py_worker"))
    return [base64.b64decode(address.partition(",")[2]) for address in found]


def curves(svg):
    paths = [each.get("d") for each in ElementTree.fromstring(svg).iter() if each.get("clip-path")]
    return [
        [(step, float(x), float(y)) for step, x, y in re.findall(r"([ML])(\S+) ([-\d.]+)", d)] for d in paths
    ]


def test_sympy_draws_with_no_matplotlib():
    parabola, pole, half, *others = drawn("""
sys.modules["matplotlib"] = None
from sympy import *
x, y = symbols("x y")
plot(x**2, (x, -2, 2), title="<a> & b")
plot(1 / x, sin(x))
plot(sqrt(x), (x, -1, 1))
plot(5, (x, 0, 1))
plot_parametric(cos(x), sin(x), (x, 0, 7))
plot_implicit(Eq(x**2 + y**2, 4), depth=-2)
plot(x, show=False)
""")
    labels = {each.text: each for each in ElementTree.fromstring(parabola).iter() if each.text}
    assert "<a> & b" in labels
    # Read against the axes' own labels, the curve passes through (-2, 4).
    (_, across, up), *_ = curves(parabola)[0]
    assert abs(across - float(labels["-2"].get("x"))) < 1 and abs(up - float(labels["4"].get("y"))) < 5
    assert [[step for step, *_ in curve].count("M") for curve in curves(pole)] == [2, 1]
    assert b"nan" not in half and len(curves(half)[0]) > 100
    assert [len(curves(each)[0]) > 20 for each in others] == [True] * 3


def test_matplotlib_s_figures_are_taken_at_show_and_at_the_end():
    pictures = drawn("""
import matplotlib.pyplot as plt
for width in (2, 4, 8):
    plt.figure(figsize=(width, 2))
    plt.plot([1, 2])
    if width == 2:
        plt.show()
        plt.show()
""")
    assert [picture[:4] for picture in pictures] == [b"\x89PNG"] * 3
    widths = [int.from_bytes(picture[16:20]) for picture in pictures]
    assert widths == sorted(set(widths))
