"""Telling from a column's name or label what it holds."""

import math
import re
from typing import NamedTuple

from cognorm.parsing import fold

_ROLES = {
    "id": r"(participant|subject|patient|person|record|study|nacc|pt|sub) ?(id|no|number)|id|seqn"
    r"|rid|subject|participant|respondent",
    "visit": r"visit( ?(no|num|number))?|naccvnum|wave|timepoint",
    "age": r"(nacc|interview |baseline )?age( (in )?(years|yrs|at \w+|\d+ \d+))?|ridageyr|alter"
    r"|edad|et[àa]|âge|leeftijd",
    "education": r"(pt)?edu(c|cation)?( ?(years|yrs|level))?|(years|yrs) (of )?(edu\w*|school\w*)"
    r"|school(ing| ?(years|yrs))|eduyrs\w*|dmdeduc2|scolarit[àaé]|bildung\w*|escolaridad",
    "sex": r"(pt)?(sex|gender)( id)?|riagendr|male|female|geschlecht|sexe|sexo|sesso",
    "group": r"group|diagnosis|dx|naccudsd|cohort|status|case",
}


class KnownTest(NamedTuple):
    name: str
    pattern: str
    label: str
    domain: str
    range: tuple[float, float]
    better: str = "higher"


_OPEN = (0, math.inf)
_TRAILS = r"(tmt|trails?( making)?( test)?) ?(part )?"
_TESTS = (
    KnownTest("trails_a", _TRAILS + "a", "Trail Making A", "speed", _OPEN, "lower"),
    KnownTest("trails_b", _TRAILS + "b", "Trail Making B", "executive", _OPEN, "lower"),
    KnownTest("moca", r"moca(tots)?", "MoCA", "global", (0, 30)),
    KnownTest("mmse", r"(nacc)?mmse", "MMSE", "global", (0, 30)),
    KnownTest("ace", r"ace ?(iii|3|r)", "Addenbrooke's examination", "global", (0, 100)),
    KnownTest("ecas", r"ecas", "ECAS", "global", (0, 136)),
    KnownTest("gems", r"gems", "GEMS", "global", (0, 100)),
    KnownTest("fab", r"fab", "Frontal Assessment Battery", "executive", (0, 18)),
    KnownTest(
        "animals", r"animals?( fluency| naming)?|cfdast", "Animal fluency", "language", _OPEN
    ),
    KnownTest("vegetables", r"veg(etables?)?( fluency)?", "Vegetable fluency", "language", _OPEN),
    KnownTest("fas", r"fas|cowat", "Letter fluency", "language", _OPEN),
    KnownTest("fluency_f", r"udsverfc", "Letter fluency F", "language", (0, 40)),
    KnownTest("fluency_l", r"udsverlc", "Letter fluency L", "language", (0, 40)),
    KnownTest("mint", r"mint(tots)?", "Multilingual Naming Test", "language", (0, 32)),
    KnownTest("digit_symbol", r"digit symbol|dsst|cfdds", "Digit symbol", "speed", _OPEN),
    KnownTest("sdmt", r"sdmt", "Symbol Digit Modalities", "speed", (0, 110)),
    KnownTest("delayed_recall", r"cerad delayed recall|cfdcsr", "CERAD recall", "memory", (0, 10)),
    KnownTest("story_immediate", r"craftvrs", "Craft Story, immediate", "memory", (0, 44)),
    KnownTest("story_delayed", r"craftdvr", "Craft Story, delayed", "memory", (0, 44)),
    KnownTest("figure_copy", r"udsbentc", "Benson figure, copy", "visuospatial", (0, 17)),
    KnownTest("figure_recall", r"udsbentd", "Benson figure, recall", "memory", (0, 17)),
    KnownTest("span_forward", r"digforct", "Number span forward", "attention", (0, 14)),
    KnownTest("span_backward", r"digbacct", "Number span backward", "attention", (0, 14)),
    KnownTest("bvrt", r"bvrt", "Benton Visual Retention", "memory", (0, 15)),
)
_SUFFIX = r"( (total|tot|raw|score|time|sec|seconds|s))*"


def role_of(text: str) -> str | None:
    words = _words(text)
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, words)), None)


def known_test(column: str, label: str | None) -> KnownTest | None:
    for words in map(_words, filter(None, (column, label))):
        for test in _TESTS:
            if re.fullmatch(f"({test.pattern}){_SUFFIX}", words):
                return test
    return None


def _words(text: str) -> str:
    return " ".join(re.split(r"[\W_]+", fold(text))).strip()
