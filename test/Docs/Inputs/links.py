"""Usage: links.py ROOT. Prints each link of the README and the docs that leads nowhere."""

import re
import sys
from pathlib import Path


def read_prose(page):
    text = page.read_text(encoding="utf-8")
    return re.sub(r"^ *```.*?^ *```", "", text, flags=re.M | re.S)


def get_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


root = Path(sys.argv[1])
faults = []
for page in [root / "README.md", *sorted(root.glob("docs/**/*.md"))]:
    for link in re.findall(r"\]\((?!https?:)(\S+?)\)", re.sub("`[^`]*`", "", read_prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists():
            faults.append(f"{page.relative_to(root)}: {link}: no such file")
        elif anchor and anchor not in get_anchors(target):
            faults.append(f"{page.relative_to(root)}: {link}: no such heading")
sys.exit("\n".join(faults) or None)
