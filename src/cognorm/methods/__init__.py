"""The norming methods. Each estimates the pieces of the one fitted form from a `Sample`."""

from collections.abc import Callable

from cognorm.methods import joint, linear, scam, stratified
from cognorm.methods.sample import Fit, Sample
from cognorm.study.measures import Method

FITTERS: dict[Method, Callable[[Sample], Fit]] = {
    "naive": linear.fit_naive,
    "stratified": stratified.fit_z,
    "stratified-rank": stratified.fit_rank,
    "linear": linear.fit_z,
    "linear-rank": linear.fit_rank,
    "scam": scam.fit,
    "joint": joint.fit,
}
