"""Runs the manual's examples, a page at a time in an empty folder.

A block whose first line is a comment with a file's name is saved as that file. In a `console` block
each command must print what follows it, and a `pycon` block is a doctest. Those that need a GPU run
apart from the others, since a GPU host may lack their packages.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ON_GPU = "<!-- needs a GPU -->\n"
BLOCK = re.compile(f"^({ON_GPU})?```(\\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_console(text):
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        given = subprocess.run(
            ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert given.stdout.rstrip("\n") == expected.rstrip("\n"), command


def run_page(page, with_gpu):
    names = {}
    for needs_gpu, language, text in BLOCK.findall(page.read_text()):
        if name := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
            Path(name[1]).write_text(text)
        elif bool(needs_gpu) != with_gpu:
            continue
        elif language == "console":
            run_console(text)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert doctest.DocTestRunner().run(example, clear_globs=False).failed == 0
            names = example.globs
        else:
            assert language not in ("c", "python"), f"an example that nothing runs:\n{text}"


def offer(s3, monkeypatch):
    """The examples find the server and its dummy keys as they would find real ones."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3.options["endpoint_url"])
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", s3.options["key"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", s3.options["secret"])


@pytest.fixture(autouse=True)
def installed(prefix, tmp_path, monkeypatch):
    folders = [prefix / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("CPATH", str(prefix / "include"))
    for variable in ("LIBRARY_PATH", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(variable, str(prefix / "lib"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples(page, request, monkeypatch):
    if "s3://shop/" in page.read_text():
        offer(request.getfixturevalue("s3_server").make_bucket("shop"), monkeypatch)
    run_page(page, with_gpu=False)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ON_GPU in page.read_text()], ids=lambda page: page.stem
)
def test_examples_on_gpu(page, gpu):
    if "import torch" in page.read_text():
        pytest.importorskip("torch", reason="needs PyTorch")
    run_page(page, with_gpu=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
