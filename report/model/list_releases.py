#!/usr/bin/env python3
"""Prints the rows of releases.cpp for library handles, from the preload's table of calls, which is its argument."""
import re
import sys
from pathlib import Path

for create, destroy in re.findall(r'(?m)^ROW\("(\w+)".*\s+RELEASE\("(\w+)"\)', Path(sys.argv[1]).read_text()):
    names = (destroy.removesuffix("_v2"), create.removesuffix("_v2"))
    print('{Resource::library_handle, {"%s"}, {"%s"}},' % names)
