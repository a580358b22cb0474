"""Step 2, continued: which rows are the controls."""

from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from cognorm.app.make import fields, roles, rules
from cognorm.app.make.project import edited_project, project
from cognorm.app.pages import back
from cognorm.study.parsing import as_code

pages = Blueprint("controls", __name__)

DATE_FORMATS = {
    "": "2020-12-31",
    "%d/%m/%Y": "31/12/2020",
    "%m/%d/%Y": "12/31/2020",
    "%d.%m.%Y": "31.12.2020",
    "%d-%m-%Y": "31-12-2020",
}


@pages.get("/controls")
def page() -> str:
    written = project().settings.get("date_format")
    conditions = {key: rules.condition_in(project().settings, key) for key in ("keep", "always")}
    return render_template(
        "make/controls.html",
        conditions=conditions,
        rules={key: rules.parse(condition) for key, condition in conditions.items()},
        column_named=roles.column_named,
        date_formats=({written: written} if written else {}) | DATE_FORMATS,
        study_columns=roles.STUDY_COLUMNS,
        relations=rules.RELATIONS,
        waiting=[entry for entry in roles.entries(project()).values() if entry.needs_attention],
    )


@pages.post("/controls")
def change() -> Response:
    """A setting of the whole study."""
    edited, key = edited_project(), request.form["changed"]
    if key in ("keep", "always"):
        edited.settings = rules.with_condition(edited.settings, key, request.form[key].strip())
    elif key == "waves":
        roles.change_waves(edited, fields.words_in(request.form[key]))
    else:
        settings = edited.settings["robust"] if key == "follow_up" else edited.settings
        fields.assign(settings, key, request.form.getlist(key))
    return back()


@pages.post("/controls/<any(keep, always):key>/<int:place>")
def change_rule(key: str, place: int) -> Response:
    """The place after the last rule adds one."""
    edited, form = edited_project(), request.form
    found = rules.parse(rules.condition_in(edited.settings, key))
    if found is None:
        abort(404)
    if "remove" in form or not form["column"]:
        replacement = []
    elif form["changed"] == "column":
        column = form["column"]
        relation = "IN" if edited.summary(column).categories else ">="
        replacement = [rules.Rule(roles.over_waves(edited, column), relation)]
    else:
        rule = found[place]._replace(relation=form["relation"])
        read = fields.codes if rule.takes_several else fields.limit
        values = [*map(as_code, form.getlist("ticked")), *read(form.get("typed", "").strip())]
        replacement = [rule._replace(values=tuple(values))]
    found[place : place + 1] = replacement
    edited.settings = rules.with_condition(edited.settings, key, found)
    return back()
