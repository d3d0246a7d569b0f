"""Runs the examples of the README and the docs, and follows their links."""

import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

import gpmark
from gpmark import cli

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = sorted(ROOT.glob("docs/api-*.md"))
BLOCK = re.compile(
    r"^(?P<fence> *```)(?P<kind>[^\n]*)\n(?P<text>.*?)^(?P=fence)$", re.MULTILINE | re.DOTALL
)
GPMARK = f"{shlex.quote(sys.executable)} -m gpmark"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def run(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, f"{command}\n{done.stderr}"


def commands(block, prompt=""):
    """What follows `gpmark` in each of a block's commands."""
    return re.findall(rf"^{re.escape(prompt)}gpmark (.*)", block.replace("\\\n", ""), re.MULTILINE)


def try_long_command(command):
    """Parses a command that would take too long. A local comparison also runs, cut short."""
    arguments = shlex.split(command, comments=True)
    options = cli._parser().parse_args(arguments)
    if options.command == "compare" and options.scheduler is None:
        assert cli.main([*arguments, "--trials=1", "--max-evaluations=1", "--jobs=1"]) == 0


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@each_page
def test_page(page):
    source, namespace = read(page), {"__name__": "__main__"}
    for block in BLOCK.finditer(source):
        # The blank lines make a traceback point to the right line of the page.
        text = "\n" * source.count("\n", 0, block.start("text")) + dedent(block["text"])
        match block["kind"]:
            case "python" | 'python exec="on"':
                exec(compile(text, page, "exec"), namespace)
            case "py":
                compile(text, page, "exec")
            case "console":
                for command in commands(text, prompt="$ "):
                    run(f"{GPMARK} {command}")
            case "sh":
                for command in commands(text):
                    try_long_command(command)
            case "toml":
                Path("study.toml").write_text(text, encoding="utf-8")
                gpmark.Experiment.from_toml("study.toml")
            case kind:
                assert " " not in kind, "the site would not show this as code"


def links(page):
    """The file and the anchor of each link into the repository."""
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", read(page)))
    for target in re.findall(r"\]\((?!https?://)([^)]*)\)", prose):
        name, _, anchor = target.partition("#")
        yield (page.parent / name if name else page).resolve(), anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_resolve(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name} has no #{anchor}"


@each_page
def test_scripts_and_make_targets_exist(page):
    for script in re.findall(r"python ((?:benches|docs|examples)/[\w./]*\w)", read(page)):
        assert (ROOT / script).exists()
    for target in re.findall(r"(?:`|^)make ([\w-]+)(?=`| +#| [A-Z]+=)", read(page), re.MULTILINE):
        assert f"\n{target}:" in read(ROOT / "Makefile")


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    written = {page.resolve() for page in PAGES[1:] if page not in REFERENCE}
    assert written <= {file for file, _ in links(README)}
    shown = {file for page in PAGES for file, _ in links(page)}
    assert {picture.resolve() for picture in ROOT.glob("docs/images/*")} <= shown


def test_the_site_lists_every_page():
    listed = re.findall(r'"([\w/-]+\.md)"', read(ROOT / "zensical.toml"))
    assert sorted(ROOT / name for name in listed) == sorted(PAGES)


def public(value):
    """The object itself, or all that a module offers."""
    if not inspect.ismodule(value):
        return [value]
    return [item for name in value.__all__ for item in public(getattr(value, name))]


def test_the_reference_describes_every_public_name():
    names = re.findall(r"^::: gpmark\.(\w+)", "".join(map(read, REFERENCE)), re.MULTILINE)
    described = [item for name in names for item in public(getattr(gpmark, name))]
    for value in public(gpmark):
        assert any(value is item for item in described), f"add {value} to a docs/api-*.md"
        if callable(value):
            assert value.__doc__, f"{value} has no docstring"
            assert not value.__doc__.startswith(f"{value.__name__}("), "that is a dataclass's own"
