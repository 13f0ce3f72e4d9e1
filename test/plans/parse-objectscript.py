"""Prints, as JSON, where the tree-sitter-objectscript grammar fails on each class file named, and how many methods it found."""
import json
import sys

import tree_sitter_objectscript_udl as grammar
from tree_sitter import Language, Parser


def nodes(node):
    yield node
    for child in node.children:
        yield from nodes(child)


parser = Parser(Language(grammar.language_objectscript_udl()))
results = []
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        root = parser.parse(file.read()).root_node
    found = list(nodes(root))
    errors = [f"line {node.start_point.row + 1}" for node in found if node.is_error or node.is_missing]
    results.append({"ok": not root.has_error, "errors": errors, "methods": sum(node.type == "classmethod" for node in found)})
print(json.dumps(results))
