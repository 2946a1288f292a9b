#!/usr/bin/env python3
"""Turns page.html and the files that it needs into the C++ definition of kPageTemplate.

Usage: embed.py OUTPUT PAGE NOTICE STYLE_OR_SCRIPT...
"""

import base64
import hashlib
import re
import sys
from pathlib import Path

SLOTS = ["title", "verdict", "data", "text"]


def joined(files: "list[Path]", suffix: str) -> str:
    text = "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffix == suffix)
    if re.search(r"</script|</style|<!--", text, re.IGNORECASE):
        sys.exit(f"a {suffix} file holds text that would end its element in the page")
    return text


def main() -> None:
    output, page, notice, *files = map(Path, sys.argv[1:])
    script = joined(files, ".js")
    parts = {
        "notice": notice.read_text(encoding="utf-8"),
        "style": joined(files, ".css"),
        "script": script,
        "script-hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    pieces = re.split(r"\{\{(%s)\}\}" % "|".join(SLOTS), page.read_text(encoding="utf-8"))
    if pieces[1::2] != SLOTS:
        sys.exit(f"{page}: the slots must be {', '.join(SLOTS)}, in that order")
    filled = [re.sub(r"\{\{([a-z-]+)\}\}", lambda match: parts[str(match[1])], piece) for piece in pieces[::2]]
    literals = "".join(f'R"gpuleak_page({piece})gpuleak_page",\n' for piece in filled)
    output.write_text(
        '#include "report/output/html/page_template.h"\n'
        f"const gpuleak::report::PageTemplate gpuleak::report::kPageTemplate{{\n{literals}}};\n",
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
