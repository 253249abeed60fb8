import doctest
import pickle

from fofe import errors
from fofe.errors import CorpusError, Excerpt, Parameter, SourceLocation


def make_error(row):
    return CorpusError(
        t"expected {2000:,} columns, got {Excerpt(row)}.",
        location=SourceLocation("a.conll", 3),
        hint=t"Pass {Parameter('tag_columns', [2])}.",
    )


def test_the_module_example():
    failed, attempted = doctest.testmod(errors)
    assert attempted and not failed


def test_the_caller_formats_parameters_and_may_omit_excerpts():
    message = make_error("Ada").format(lambda parameter: "--flag", lambda excerpt: "a row")
    assert message == "a.conll:3: expected 2,000 columns, got a row. Pass --flag."


def test_an_excerpt_is_escaped_and_truncated():
    assert str(Excerpt("\x1b" + "a" * 100)) == "'\\x1b" + "a" * 59 + "...'"


def test_pickle_round_trip():
    error = pickle.loads(pickle.dumps(make_error("{Ada}")))
    assert str(error) == "a.conll:3: expected 2,000 columns, got '{Ada}'. Pass tag_columns=[2]."
