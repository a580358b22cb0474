"""The report's parts that span the tests: the summary, the sample, and robust norms."""

from cognorm.base.message import in_words, plural
from cognorm.data.controls import Controls
from cognorm.evidence.calibration import Rate
from cognorm.evidence.findings import recommended
from cognorm.evidence.groups import EVERYONE, person_in_words
from cognorm.evidence.view import View
from cognorm.model.cuts import FIFTH_PERCENTILE
from cognorm.publish.documents.model import Block, Bullets, Paragraph
from cognorm.publish.documents.table import NOTHING, TOO_FEW, TOO_MANY, Table, number
from cognorm.publish.paper.sample import sample_table
from cognorm.publish.report.chapter import Chapter
from cognorm.publish.tables.comparison import marked
from cognorm.publish.tables.cuts import at_cut


def summary_blocks(chapters: list[Chapter], anchors: list[str]) -> list[Block]:
    header = ["Test", "n", "Method", "Flagged, %", "Furthest group, %", "With linear, %"]
    table = Table.of_rows(
        f"Held-out healthy people flagged {at_cut(FIFTH_PERCENTILE)}, "
        f"where {FIFTH_PERCENTILE.share:.0%} is right",
        [[*header, "Best supported", "Warnings"], *map(_summary_row, chapters)],
        f"{TOO_MANY} more, {TOO_FEW} fewer than chance and tied scores allow. Furthest group: the "
        "band or level that strays most, under the test's method and under linear regression. "
        "The check also covers everyone at three other cut-offs.",
        anchors,
    )
    return [Paragraph(_headline(chapters), boxed=True), table]


def _headline(chapters: list[Chapter]) -> str:
    found = [c.findings for c in chapters if c.findings.method in c.findings.held]
    off = [findings.label for findings in found if findings.misses(findings.method)]
    untested = [findings.label for findings in found if findings.untested(findings.method)]
    sound = len(found) - len(off) - len(untested)
    if len(chapters) == 1:
        text = ""
        if sound:
            text = "The norms flag about the right share of healthy people in every group."
        elif off:
            text = "The norms flag too many or too few healthy people in some groups."
    else:
        text = (
            f"For {sound} of {len(chapters)} tests, the norms flag about the right share of "
            "healthy people in every group."
        )
        text += f" Look closely at {in_words(off)}." if 0 < len(off) <= 3 else ""
    if untested:
        text += f" The controls hold too few low scores to check {in_words(untested)}."
    others = [
        findings for findings in found if findings.method != "linear" and "linear" in findings.held
    ]
    if linear := sum(bool(findings.misses("linear")) for findings in others):
        text += " Linear regression would fail this check" + (
            f" for {linear}." if len(chapters) > 1 else "."
        )
    if unchecked := len(chapters) - len(found):
        text += f" {plural(unchecked, 'test')} could not be fitted or checked."
    return text.strip()


def _summary_row(chapter: Chapter) -> list[str]:
    findings = chapter.findings
    chosen, linear = (
        findings.rates.get(m, {}).get(findings.cut) for m in (findings.method, "linear")
    )
    best = recommended(findings)
    best.sort(key=lambda method: method != findings.method)
    return [
        findings.label,
        f"{findings.n:,}",
        findings.method,
        marked(chosen[EVERYONE]) if chosen else NOTHING,
        *(
            marked(max(rates.values(), key=_straying)) if rates else NOTHING
            for rates in (chosen, linear)
        ),
        (best[0] + (f" (or {len(best) - 1} more)" if len(best) > 1 else "")) if best else NOTHING,
        ", ".join(dict.fromkeys(caution.topic for caution in chapter.cautions)),
    ]


def _straying(rate: Rate) -> tuple[bool, float]:
    gap = abs(rate.share - FIFTH_PERCENTILE.share)
    return bool(rate.side), gap if gap >= 0 else -1.0  # a group without a rate comes last


def sample_blocks(controls: Controls, chapters: list[Chapter]) -> list[Block]:
    rows = [["Read", f"{controls.rows:,}"]]
    rows += [[f"Removed: {reason}", f"{reason.facts['count']:,}"] for reason in controls.excluded]
    rows.append(["Controls", f"{len(controls):,}"])
    blocks: list[Block] = [Table.of_rows("Exclusions, in order", [["Step", "Rows"], *rows])]
    if controls.notes:
        blocks.append(Bullets([note[:1].upper() + note[1:] for note in map(str, controls.notes)]))
    fits = [(c.findings.label, c.fitted) for c in chapters if c.fitted]
    counts = [{str(why): why.facts["count"] for why in fitted.left_out} for _, fitted in fits]
    if reasons := list(dict.fromkeys(reason for left_out in counts for reason in left_out)):
        rows = [
            [label, *(f"{left_out.get(reason, 0):,}" for reason in reasons), f"{fitted.n:,}"]
            for (label, fitted), left_out in zip(fits, counts, strict=True)
        ]
        header = ["Test", *(reason[:1].upper() + reason[1:] for reason in reasons), "Used"]
        blocks.append(Table.of_rows("Controls left out of each test", [header, *rows]))
    return [*blocks, sample_table(controls)]


def robust_blocks(view: View, chapters: list[Chapter]) -> list[Block]:
    rows = [
        [
            chapter.findings.label,
            f"{chapter.findings.n:,}",
            f"{robustness.conventional_n:,}",
            *map(number, robustness.cut_offs),
            number(100 * robustness.contrast.flagged_robust, 1),
            number(100 * robustness.contrast.flagged_conventional, 1),
            f"{robustness.contrast.shift:+z.2f}",
        ]
        for chapter in chapters
        if (robustness := chapter.robustness)
    ]
    pairs = [
        f"{k},\n{w}" for k in ("n", "Cut-off", "Flagged %") for w in ("robust", "conventional")
    ]
    person = person_in_words(view.sample.study, view.typical)
    table = Table.of_rows(
        f"Robust and conventional norms {at_cut(FIFTH_PERCENTILE)}",
        [["Test", *pairs, "Mean change\nin z"], *rows],
        (f"Cut-offs are for {person}. " if person else "")
        + "The share flagged and the change in z are for the conventional controls.",
    )
    text = (
        "Robust norms come from the people who stayed healthy, and are the ones in this report. "
        "Conventional norms come from the same study without that condition. A negative change in "
        "z means that the robust norms are the stricter."
    )
    return (
        [Paragraph(text), table] if rows else [Paragraph("No conventional norms could be fitted.")]
    )
