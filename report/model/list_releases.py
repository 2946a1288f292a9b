#!/usr/bin/env python3
"""Prints the rows of releases.cpp for library handles, from the preload's table of calls, which is its argument."""
import re
import sys
from pathlib import Path

ROW = re.compile(r'^ROW\("(\w+?)(?:_v2)?".*\s+RELEASE\("(\w+?)(?:_v2)?"\)', re.MULTILINE)

for create, destroy in ROW.findall(Path(sys.argv[1]).read_text()):
    print('{Resource::library_handle, {"%s"}, {"%s"}},' % (destroy, create))
