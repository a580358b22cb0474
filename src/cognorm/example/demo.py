"""Write the synthetic example to a folder, fit it and score it, for `cognorm demo`."""

from pathlib import Path

from cognorm.api.verbs import fit
from cognorm.base.errors import OutputError
from cognorm.example import cohort
from cognorm.files.output import replacing, scratch_folder, writing
from cognorm.files.write import write_frames
from cognorm.shell import command_line

STUDY = Path(__file__).with_name("study.toml")
"""The path of the synthetic cohort's study file."""
FILES = {
    "study.toml": "the settings: which column is what",
    "controls.csv": f"{cohort.CONTROLS:,} synthetic healthy people, 16 tests; "
    f"{cohort.RETURNERS} came back twice",
    "patients.csv": f"{cohort.PATIENTS} synthetic patients",
    "visits.csv": f"{cohort.FOLLOWED_PATIENTS} of those patients, at three visits each",
    "norms.json": "the fitted norms; they hold no control's data",
    "scored.csv": "the patients, with z, percentile, interval and status for each test",
}
NEXT = (
    "cognorm patient norms.json age=72 education=12 sex=female trails_b=140 animals=13",
    "cognorm change norms.json visits.csv -o change.csv",
    "cognorm table norms.json -o tables.xlsx",
    "cognorm calculator norms.json -o calculator.html",
    "cognorm report controls.csv --study study.toml -o report.html",
)


def run_demo(folder: Path, *, parallel: bool = False) -> str:
    """Write the example into `folder`, and say what is there and what to try next.

    `parallel` is as for `fit`.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        present = {name: (folder / name).read_bytes() for name in FILES if (folder / name).exists()}
    except OSError as error:
        raise OutputError("demo_folder_unusable", path=folder, cause=error.strerror) from None
    with writing(folder), scratch_folder(folder) as scratch:
        contents = _build(scratch, parallel)
    if others := [name for name, content in present.items() if content != contents[name]]:
        raise OutputError("demo_would_overwrite", path=folder, files=others)
    for name in contents.keys() - present.keys():
        with replacing(folder / name) as draft:
            draft.write_bytes(contents[name])
    files = "\n".join(f"  {name:<13} {what}" for name, what in FILES.items())
    enter = "pushd" if folder.drive else "cd"  # in cmd.exe, cd stays on the current drive
    steps = "\n".join(f"  {step}" for step in (command_line(enter, folder), *NEXT))
    return (
        f"Wrote a synthetic example to {folder}:\n{files}\n\nTry next:\n{steps}\n\n"
        "For your own data, start with: cognorm init YOUR_FILE -o study.toml"
    )


def _build(folder: Path, parallel: bool) -> dict[str, bytes]:
    (folder / "study.toml").write_bytes(STUDY.read_bytes())
    write_frames([cohort.synthetic_cohort()], folder / "controls.csv")
    write_frames([cohort.synthetic_patients()], folder / "patients.csv")
    write_frames([cohort.synthetic_follow_up()], folder / "visits.csv")
    norms = fit(folder / "controls.csv", STUDY, parallel=parallel)
    norms.save(folder / "norms.json")
    norms.score_file(folder / "patients.csv", folder / "scored.csv")
    return {name: (folder / name).read_bytes() for name in FILES}
