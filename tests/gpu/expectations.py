"""Compares a run of pytest with what its tests' docstrings expect; see tests/workloads/python/leftovers.py."""
import ast
import re
from pathlib import Path
from xml.etree import ElementTree


def surprises(suite: Path, junit: Path) -> list[str]:
    tests = {node.name: ast.get_docstring(node) for node in ast.walk(ast.parse(suite.read_text()))
             if isinstance(node, ast.FunctionDef) and node.name.startswith("test_")}
    cases = {case.attrib["name"]: case for case in ElementTree.parse(junit).iter("testcase")}
    found = [f"{name} did not run" for name in tests.keys() - cases.keys()]
    for name, case in cases.items():
        outcomes = [(child.tag, child.text or "") for child in case if child.tag in ("failure", "error")]
        pattern = tests.get(name) if case.find("skipped") is None else None
        wanted = [("failure", True)] if pattern else []
        if [(tag, bool(re.search(pattern or "", text, re.DOTALL))) for tag, text in outcomes] != wanted:
            found.append(f"{name}: wanted {pattern or 'a pass'}, got {outcomes or 'a pass'}")
    return found
