"""What each source gives to a battery, under the names that the battery uses."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cognorm.base.errors import CognormError, notify, suggestion
from cognorm.base.output import PathArg
from cognorm.library.catalogue import shared_name
from cognorm.model.record import NormRecord
from cognorm.pipeline.loading import load_record
from cognorm.study.derivation import with_source_renamed

Source = NormRecord | PathArg


class Share(NamedTuple):
    """`name` is how the user knows the source. `norms` has only the tests taken from it."""

    name: str
    norms: NormRecord

    def own(self, measure: str) -> str:
        """A name for a measure that means something else in another source."""
        return "_".join([measure, *re.findall(r"\w+", self.name.casefold())])


def shares_of(sources: Sequence[Source], take: Mapping[str, Source]) -> list[Share]:
    """The first source that has a test supplies it, unless `take` names another."""
    given = [*sources, *take.values()]
    distinct = [source for index, source in enumerate(given) if source not in given[:index]]
    opened = [_open(source) for source in distinct]
    supplier: dict[str, int] = {}
    for index, source in enumerate(distinct):
        for test in opened[index].norms.tests if source in sources else ():
            supplier.setdefault(test, index)
    for word, source in take.items():
        index = distinct.index(source)
        supplier[_test_named(opened[index], word)] = index
    shares = []
    for index, share in enumerate(opened):
        if tests := [test for test in share.norms.tests if supplier.get(test) == index]:
            shares.append(share._replace(norms=share.norms.of_tests(tests)))
        else:
            notify("source_supplies_nothing", source=share.name)
    return shares


def with_scores_renamed(norms: NormRecord, names: Mapping[str, str]) -> NormRecord:
    """Tests and parts get other names, and keep their columns."""

    def new(name: str) -> str:
        return names.get(name, name)

    study, battery, scores = norms.study, norms.battery, norms.study.scores
    for old in names:
        scores = {key: with_source_renamed(each, old, new(old)) for key, each in scores.items()}
    if battery:
        members = {
            new(name): member.replace(parts=tuple(map(new, member.parts)))
            for name, member in battery.members.items()
        }
        battery = battery.replace(members=members)
    return norms.replace(
        study=study.replace(
            tests={new(name): scores[name] for name in study.tests},
            parts={new(name): scores[name] for name in study.parts},
        ),
        tests={new(name): fitted for name, fitted in norms.tests.items()},
        battery=battery,
    )


def _open(source: Source) -> Share:
    if isinstance(source, NormRecord):
        name, norms = source.title, source
    else:
        name, norms = Path(source).stem, load_record(source)
    names: dict[str, str] = {}
    for score in norms.study.scores:
        if shared_name(score) not in (*norms.study.measures, *names.values()):
            names[score] = shared_name(score)
    return Share(name, with_scores_renamed(norms, names))


def _test_named(share: Share, word: str) -> str:
    tests = share.norms.tests
    if (name := word if word in tests else shared_name(word)) not in tests:
        hint = suggestion(name, tests)
        raise CognormError("source_lacks_test", source=share.name, value=word, suggestion=hint)
    return name
