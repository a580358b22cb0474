"""List what a page offers: each set's norms for each test, over the fields that they share."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Final, Literal, NamedTuple

from cognorm.library.catalogue import built_in, built_in_tests, shared_name, titled
from cognorm.model.file import checksum_of
from cognorm.model.record import NormRecord
from cognorm.pipeline.combining.covariates import USUAL_MEANINGS, meaning_of
from cognorm.pipeline.loading import load_record
from cognorm.study.measures import Test

LIBRARY: Final = "library"
NormsOrLibrary = NormRecord | Literal["library"]


class NormSet(NamedTuple):
    """The norms from one source. A saved file knows them by `name` and `checksum`."""

    name: str
    checksum: str
    norms: NormRecord
    role: Literal["ready", "added", "library"]
    """The page opens with the tests of `ready` norms chosen."""


class Offer(NamedTuple):
    """One set's norms for one test. `fields` has the page's field for each measure of the set."""

    source: NormSet
    test: str
    norms: NormRecord
    fields: dict[str, str]

    @property
    def field(self) -> str:
        return self.fields[self.test]

    @property
    def settings(self) -> Test:
        return self.norms.study.tests[self.test]

    def is_detail(self, name: str) -> bool:
        """Tell whether a measure is asked once for the patient, and not at each visit."""
        study = self.source.norms.study
        return name in study.covariates and name not in study.scores_as_covariates

    def is_asked(self, name: str) -> bool:
        """Tell whether choosing these norms puts a measure's field on the page.

        The library asks for no items of a sum, as it is as easy to type the total.
        """
        is_item = name in self.source.norms.study.parts and self.source.role != LIBRARY
        in_formula = bool(self.settings.formula) and name in self.settings.sources
        return name in self.norms.study.covariates or is_item or in_formula


def norm_sets(first: NormsOrLibrary, added: Sequence[NormsOrLibrary]) -> list[NormSet]:
    """List the sets on a page, each once, and the library's last. Combined norms make several."""
    wanted = [first, *added]
    own = [(_name(each), each) for each in wanted if isinstance(each, NormRecord)]
    library = [(name, load_record(name)) for name in built_in("norms") if LIBRARY in wanted]
    sets: list[NormSet] = []
    for place, (name, norms) in enumerate([*own, *library]):
        checksum = checksum_of(norms)
        if any(each.checksum == checksum for each in sets):
            continue
        if any(each.name == name for each in sets):
            name = f"{name} ({checksum[:8]})"
        role: Literal["ready", "added", "library"]
        role = "ready" if norms is first else "added" if place < len(own) else LIBRARY
        sets += [NormSet(name, checksum, part, role) for part in norms.by_source()]
    return sets


def _name(norms: NormRecord) -> str:
    """Name norms as the library does, if they are its own, and else by their title."""
    title = norms.study.title
    alike = titled(title) if title else ()
    return next((name for name in alike if load_record(name) == norms), title or norms.title)


def offers_of(sets: Sequence[NormSet]) -> list[Offer]:
    """List the norms for each test, except those of the library that judge only change."""
    tests = built_in_tests() | {shared_name(test) for each in sets for test in each.norms.tests}
    details: dict[Hashable, str] = dict(USUAL_MEANINGS)
    offers = []
    for source in sets:
        fields = dict(_field_names(source, tests, details))
        for test, fitted in source.norms.tests.items():
            if source.role != LIBRARY or not set(fitted.gives) <= {"unadjusted_scaled"}:
                offers.append(Offer(source, test, source.norms.of_test(test), fields))
    return offers


def _field_names(
    source: NormSet, tests: set[str], details: dict[Hashable, str]
) -> Iterator[tuple[str, str]]:
    """Name each measure's field. Sets share those of `tests`, and of details that mean the same."""
    study, scores = source.norms.study, dict[str, str]()
    for name in study.scores:
        is_shared = shared_name(name) in tests and shared_name(name) not in scores.values()
        scores[name] = shared_name(name) if is_shared else f"{source.name}: {name}"
    yield from scores.items()
    for name in study.covariates:
        if test := study.scores_as_covariates.get(name):
            yield name, scores[test]
        else:
            meaning = meaning_of(source.norms, name)
            yield name, details.setdefault(meaning, f"{name} {len(details)}")
