"""Every public name is documented, and every example in a docstring runs."""

import doctest
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import griffe
import pytest

import cognorm
from cognorm.example import cohort

REFERENCE = Path(__file__).resolve().parents[1] / "docs/python.md"


def examples():
    """Each starts with no names defined, as it would for a reader who copies it."""
    for found in pkgutil.walk_packages(cognorm.__path__, "cognorm."):
        if found.name != "cognorm.__main__":
            tests = doctest.DocTestFinder().find(import_module(found.name), globs={})
            yield from (test for test in tests if test.examples)


def public_objects():
    objects = {name: getattr(cognorm, name) for name in cognorm.__all__}
    for name, method in vars(cognorm.Norms).items():
        if not name.startswith("_") and inspect.isfunction(method):
            objects[f"Norms.{name}"] = method
    for function in (cohort.synthetic_controls, cohort.synthetic_patients, cohort.synthetic_visits):
        objects[f"example.cohort.{function.__name__}"] = function
    return objects


def missing_parts(thing):
    """A class may list its fields under Attributes in place of Parameters."""
    text = inspect.cleandoc(thing.__doc__ or "")
    if inspect.ismodule(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return [] if text else ["a docstring"]
    sections = {part.kind.value: part.value for part in griffe.Docstring(text).parse("numpy")}
    missing = [] if "examples" in sections and ">>>" in text else ["Examples"]
    if inspect.isclass(thing):
        return missing if {"parameters", "attributes"} & set(sections) else [*missing, "Parameters"]
    signature = inspect.signature(thing)
    described = {"self"} | {entry.name.lstrip("*") for entry in sections.get("parameters", [])}
    missing += [f"Parameters: {name}" for name in signature.parameters if name not in described]
    if signature.return_annotation not in (None, "None") and "returns" not in sections:
        missing.append("Returns")
    return missing


def constant_docstring(name):
    """A constant's docstring follows it in the source, and is not kept at run time."""
    package = griffe.load("cognorm", search_paths=[Path(cognorm.__file__).parents[1]])
    return package[name].docstring


@pytest.mark.parametrize("example", list(examples()), ids=lambda example: example.name)
def test_the_example_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    report = []
    assert not runner.run(example, out=report.append).failed, "".join(report)


@pytest.mark.parametrize("name", public_objects())
def test_the_public_name_is_documented(name):
    thing = public_objects()[name]
    if callable(thing) or inspect.ismodule(thing):
        assert missing_parts(thing) == []
    else:
        assert constant_docstring(name)


def test_the_reference_has_every_public_name():
    listed = re.findall(r"(?m)^::: cognorm\.(\w+)", REFERENCE.read_text(encoding="utf-8"))
    assert set(listed) == {*cognorm.__all__, "example"}
