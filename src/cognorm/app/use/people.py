"""A file of people to set against the norms, and which of its columns is what."""

from collections.abc import Mapping
from pathlib import Path

from flask import Blueprint, request
from werkzeug import Response

import cognorm
from cognorm.api.results import columns_found, read_people
from cognorm.app.data_file import DataFile, flags
from cognorm.app.pages import back
from cognorm.app.use.choice import choice
from cognorm.app.workspace import workspace
from cognorm.data.table import DataTable

Columns = tuple[tuple[str, str], ...]
"""Pairs of a name in the norms and a column of the file."""
VISIT_KEYS = {"id": "Person", "visit": "Visit", "date": "Date of the visit"}


class People(DataFile):
    def __init__(self) -> None:
        super().__init__()
        self.found: dict[str, str | None] = {}
        """The column that each name has, unless the user chooses another."""
        self.chosen: dict[str, str] = {}
        self._read_for: object = None

    def open(self, path: Path) -> None:
        self.reading = {}
        super().open(path)

    def read(self) -> None:
        """The norms' column names help to find the table, so other norms mean another reading."""
        wanted = self.source, choice().whole.source
        if self.source and self._read_for != wanted:
            self.read_by(self._read_and_match)
            self._read_for = wanted

    def _read_and_match(self, source: cognorm.Source) -> DataTable:
        study = choice().whole.norms.study
        table = read_people(source, study)
        keys = {key: table.find(getattr(study, key) or "") for key in VISIT_KEYS}
        self.found = keys | columns_found(table, study)
        return table

    @property
    def columns(self) -> Columns:
        """The user's choices that still apply to these norms and this file."""
        headers = self.table.frame.columns if self.table else []
        return tuple((n, c) for n, c in self.chosen.items() if n in self.found and c in headers)

    def change(self, form: Mapping[str, str]) -> None:
        changed = form["changed"]
        if changed.startswith("column."):
            self.chosen[changed.removeprefix("column.")] = form[changed]
        else:
            self.choose_reading(form)

    @property
    def command_words(self) -> list[str]:
        columns = [f"{name}={column}" for name, column in self.columns]
        return [*super().command_words, *flags(column=columns)]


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
