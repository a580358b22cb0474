"""A file of people to set against the norms, and which of its columns is what."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from flask import Blueprint, request
from werkzeug import Response

import cognorm
from cognorm.api.columns import sheet_names
from cognorm.api.drafting import read_table
from cognorm.api.results import columns_found
from cognorm.app.pages import back
from cognorm.app.use.choice import choice
from cognorm.app.workspace import workspace
from cognorm.base.errors import CognormError
from cognorm.base.message import Message
from cognorm.data.table import DataTable

Columns = tuple[tuple[str, str], ...]
"""Pairs of a name in the norms and a column of the file."""
VISIT_KEYS = {"id": "Person", "visit": "Visit", "date": "Date of the visit"}


class People:
    def __init__(self) -> None:
        self.source: cognorm.Source | None = None
        self.sheets: list[str] = []
        self.table: DataTable | None = None
        self.problems: tuple[Message, ...] = ()
        self.found: dict[str, str | None] = {}
        """The column that each name has, unless the user chooses another."""
        self.chosen: dict[str, str] = {}
        self._read_for: object = None

    def open(self, path: Path) -> None:
        self.source, self.sheets = cognorm.Source(str(path)), sheet_names(path)

    def read(self) -> None:
        """The norms' column names help to find the table, so other norms mean another reading."""
        whole = choice().whole
        if not self.source or self._read_for == (self.source, whole.source):
            return
        self.table, self.problems, study = None, (), whole.norms.study
        try:
            table = read_table(self.source, study)
            keys = {key: table.find(getattr(study, key) or "") for key in VISIT_KEYS}
            self.table, self.found = table, keys | columns_found(table, study)
        except CognormError as error:
            self.problems = error.messages
        self._read_for = self.source, whole.source

    @property
    def file_name(self) -> str:
        return Path(self.source).name if self.source else ""

    @property
    def columns(self) -> Columns:
        """The user's choices that still apply to these norms and this file."""
        headers = self.table.frame.columns if self.table else []
        return tuple((n, c) for n, c in self.chosen.items() if n in self.found and c in headers)

    def change(self, form: Mapping[str, str]) -> None:
        changed = form["changed"]
        if changed.startswith("column."):
            self.chosen[changed.removeprefix("column.")] = form[changed]
        elif self.source and changed in ("sheet", "encoding"):
            self.source = replace(self.source, **{changed: form[changed] or None})  # type: ignore[arg-type]

    @property
    def command_words(self) -> list[str]:
        assert self.source
        columns = [("--column", f"{name}={column}") for name, column in self.columns]
        reading = [("--sheet", self.source.sheet), ("--encoding", self.source.encoding)]
        return [self.file_name, *flags(*reading, *columns)]


def flags(*options: tuple[str, str | None]) -> list[str]:
    """The words of those options that have a value."""
    return [word for flag, value in options if value for word in (flag, value)]


def take_files(pages: Blueprint, kind: type[People]) -> None:
    """Adds the views `upload`, `reading` and `close`, and keeps the table read."""
    pages.before_request(lambda: workspace().state(kind).read())

    @pages.post("/open")
    def upload() -> Response:
        workspace().state(kind).open(workspace().receive(request.files["files"]))
        return back()

    @pages.post("/reading")
    def reading() -> Response:
        workspace().state(kind).change(request.form)
        return back()

    @pages.post("/close")
    def close() -> Response:
        workspace().forget(kind)
        return back()
