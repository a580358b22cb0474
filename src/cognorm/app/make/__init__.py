"""Make norms: from a file of controls to published norms, in four steps."""

from flask import Blueprint, render_template

pages = Blueprint("make", __name__, url_prefix="/make")


@pages.get("/")
def start() -> str:
    return render_template("frame.html")
