"""What import-linter cannot see: through lazy faces, and names that start with an underscore."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import vistransfer
from vistransfer._faces import _LATER_LAYERS

SOURCE = Path(vistransfer.__file__).parent


def module_name(path):
    parts = path.relative_to(SOURCE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def imports_in(path):
    """Each (module, name), those within functions and those for type checkers included."""
    package = module_name(path.with_name("__init__.py"))
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            module = ".".join(filter(None, [package, node.module])) if node.level else node.module
            if module.startswith("vistransfer"):
                yield from ((module, alias.name) for alias in node.names)


IMPORTS = {module_name(path): list(imports_in(path)) for path in SOURCE.rglob("*.py")}
BEHIND_FACES = {
    (module_name(stub), name): module
    for stub in SOURCE.rglob("*.pyi")
    for module, name in imports_in(stub)
}


def test_no_files_import_each_other_in_a_circle():
    def defining_module(module, name):
        is_module = f"{module}.{name}" in IMPORTS
        return f"{module}.{name}" if is_module else BEHIND_FACES.get((module, name), module)

    graph = {user: {defining_module(*pair) for pair in pairs} for user, pairs in IMPORTS.items()}
    assert "vistransfer.solvers.bregman" in TopologicalSorter(graph).static_order()


def test_packages_are_reached_through_their_faces():
    def trespasses(user, module, name):
        package, *within = f"{module}.{name}".split(".")[1:]
        return user.split(".")[1:2] != [package] and any(part[0] == "_" for part in within)

    found = [(user, *pair) for user, pairs in IMPORTS.items() for pair in pairs]
    assert [entry for entry in found if trespasses(*entry)] == []


def test_inner_faces_list_only_what_is_used():
    used = {pair for pairs in IMPORTS.values() for pair in pairs}
    listed = {pair for pair in BEHIND_FACES if pair[0].endswith(".internal")}
    assert {name for _, name in listed - used} <= set(_LATER_LAYERS)
