"""Extracts or runs the examples of a Markdown page.

page.py extract PAGE LANGUAGE [N]
    Prints the Nth block of that language, counted from 1, or all of them.
page.py run PAGE
    Follows the page in one shell, in the current folder. It writes each block
    opened with "```LANGUAGE file=PATH" to that file, runs each `sh` block, and runs
    the "$ " lines of each `console` block, whose output must be the lines after
    them; "..." there stands for any text. A command must fail if the page shows it
    printing "error:", and must succeed otherwise. A block opened with
    "```LANGUAGE from=PATH" must be a part of that file, whose path is relative to the
    page. It refuses any other block but `text`.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

FENCE = re.compile(r"^```(\S+) *(.*)\n((?s:.*?))^```$", re.M)
COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*\n)((?:(?!\$ ).*\n)*)", re.M)


class Block(NamedTuple):
    language: str
    info: str
    text: str
    place: str


def read_blocks(page):
    text = Path(page).read_text(encoding="utf-8")
    return [
        Block(*match.groups(), f"{page}:{len(text[: match.start()].splitlines()) + 1}")
        for match in FENCE.finditer(text)
    ]


def extract(page, language, number=None):
    blocks = [block for block in read_blocks(page) if block.language == language]
    chosen = blocks[int(number) - 1 : int(number)] if number else blocks
    if not chosen:
        sys.exit(f"{page} has {len(blocks)} blocks of {language}")
    print("".join(block.text for block in chosen), end="")


def matches(expected, actual):
    pattern = re.escape(expected).replace(re.escape("...\n"), ".*").replace(re.escape("..."), ".*")
    return re.fullmatch(pattern, actual, re.S)


def run(page):
    with tempfile.TemporaryDirectory() as folder:
        script, checks = [], []
        for block in read_blocks(page):
            if block.info.startswith("file="):
                path = Path(block.info.removeprefix("file="))
                script.append(f"mkdir -p {path.parent}\n")
                script.append(f"printf %s {shlex.quote(block.text)} > {path}\n")
            elif block.info.startswith("from="):
                path = Path(page).parent / block.info.removeprefix("from=")
                if block.text not in path.read_text(encoding="utf-8"):
                    sys.exit(f"{block.place}: this block is not in {path}")
            elif block.language == "sh":
                script.append(block.text)
            elif block.language == "console" and block.text.startswith("$ "):
                for command, expected in COMMAND.findall(block.text):
                    output = Path(folder, str(len(checks)))
                    path = shlex.quote(str(output))
                    script.append(f"{{ {command}}} > {path} 2>&1 || echo $? > {path}.status\n")
                    checks.append((block.place, command, expected, output))
            elif block.language != "text":
                sys.exit(f"{block.place}: this block is neither run nor written to a file")
        if subprocess.run(["bash", "-e", "-o", "pipefail", "-c", "".join(script)]).returncode:
            sys.exit(f"{page}: a command failed")
        for place, command, expected, output in checks:
            if not matches(expected, actual := output.read_text()):
                sys.exit(f"{place}: {command}prints\n{actual}but the page says\n{expected}")
            status = output.with_suffix(".status")
            if status.exists() and "error:" not in expected:
                sys.exit(
                    f"{place}: {command}exits with {int(status.read_text())}, and shows no error"
                )
            if not status.exists() and "error:" in expected:
                sys.exit(f"{place}: {command}shows an error, and exits with 0")


if __name__ == "__main__":
    {"extract": extract, "run": run}[sys.argv[1]](*sys.argv[2:])
