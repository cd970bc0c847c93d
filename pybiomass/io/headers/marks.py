"""Columns that leave a row out, or cast doubt on it."""

from __future__ import annotations

import re

import pandas as pd

from pybiomass.errors import InputError, listed
from pybiomass.io.headers.units import words_of
from pybiomass.io.text import MISSING, as_text

_FILLER = r"( (it|this|row|data|weight|mass|sample|specimen|from|in|for|the|analysis|analyses|model|y|n|yes|no))*"
_EXCLUDE = (
    r"(to )?(excl(uded?|usion)?|omit(ted)?|discard(ed)?|ignored?|drop|deleted?|reject(ed)?|removed?"
    r"|leave out|do not use)" + _FILLER
)
_INCLUDE = r"(included?|use|used|usable|keep|valid|ok)" + _FILLER
_DOUBT = r"\b(outliers?|bad|suspect|flag(ged)?|qc|qa|quality|status|damaged?|broken|incomplete|contaminated)\b"
_REMARK = r"\b(notes?|comments?|remarks?|obs|observations?|bemerkung\w*|kommentar\w*|huom\w*|remarques?)\b"
_REJECTION = r"(?i)\b(?:not use|don'?t use|excluded?|omit|discard(?:ed)?|ignore|rejected|invalid)\b"
_DOUBTFUL_REMARK = (
    r"(?i)\b(?:together|pooled|combined|lost|missing|broken|damaged"
    r"|wet|not dry|contaminat|wrong|error|unreliable|suspect|incl|with tin|forgot)"
)
_YES = ("yes", "y", "true", "t", "1", "x", "ok", "ja", "j", "oui", "si", "sí", "kyllä", "ano", "wahr", "✓")
_NO = ("no", "n", "false", "f", "0", "nein", "nej", "non", "ei", "ne", "falsch")
_UNDECIDED = r"^\?+$|^(?:maybe|perhaps|unsure|not sure)\b"
_ALL_IS_WELL = (
    "ok",
    "keep",
    "include",
    "use",
    "good",
    "pass",
    "intact",
    "none",
    "approved",
    "accepted",
    "valid",
    "done",
)


def plain_words(header: object) -> str:
    return " ".join(words_of(str(header).replace("#", " no ")))


def is_exclusion_header(header: object) -> bool:
    """Whether a column says which rows to leave out, as 'exclude' does, or which to use, as 'keep' does."""
    return re.fullmatch(f"{_EXCLUDE}|{_INCLUDE}", plain_words(header)) is not None


def is_remark_header(header: object) -> bool:
    return re.search(_REMARK, plain_words(header)) is not None


def rejected_rows(column: pd.Series) -> pd.Series:
    """The rows of which a remark or a status says such as 'do not use'."""
    if is_remark_header(column.name) or re.search(_DOUBT, plain_words(column.name)):
        return as_text(column).str.contains(_REJECTION)
    return pd.Series(False, column.index)


def casts_doubt(note: str) -> bool:
    return re.search(_REJECTION, note) is not None or re.search(_DOUBTFUL_REMARK, note) is not None


def doubted_rows(column: pd.Series) -> pd.Series:
    """The rows on which a column casts doubt without leaving them out: by a mark under 'outlier', or in a remark."""
    words = plain_words(column.name)
    if re.search(_DOUBT, words):
        return _is_marked(column)
    if re.search(_REMARK, words):
        return as_text(column).str.contains(_DOUBTFUL_REMARK)
    return pd.Series(False, column.index)


def _is_marked(column: pd.Series) -> pd.Series:
    answers = _answers(column)
    return answers.notna() & ~answers.isin([*_NO, *_ALL_IS_WELL])


def excluded_rows(column: pd.Series, table_name: str) -> pd.Series:
    """The rows that a column with such a header leaves out. Under 'exclude', a reason is as good as a yes."""
    answers = _answers(column)
    if re.fullmatch(_EXCLUDE, plain_words(column.name)):
        return _is_marked(column)
    unclear = answers[answers.notna() & ~answers.isin([*_YES, *_NO])]
    if len(unclear):
        raise InputError(
            f"{table_name}: the column '{column.name}' seems to say which rows to use, but holds "
            f"{listed(unclear.unique(), 3)}. Write yes or no in it, or rename it."
        )
    if answers.isin(_NO).any() or answers.isna().all():
        return answers.isin(_NO)
    return answers.isna()  # only the rows to use are ticked


def yes_or_no(column: pd.Series) -> pd.Series:
    """True, false, or missing for any other cell."""
    meanings = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
    return _answers(column).map(meanings).astype("boolean")


def rows_to_leave_out(column: pd.Series, table_name: str) -> pd.Series:
    """As `excluded_rows`, but missing where the cell is blank, for a sheet whose other rows say something else."""
    answers = _answers(column)
    undecided = answers[answers.str.contains(_UNDECIDED)]
    if len(undecided):
        raise InputError(f"{table_name}: '{column.name}' must say yes or no, not {listed(undecided.unique(), 3)}.")
    return excluded_rows(column, table_name).astype("boolean").where(answers.notna())


def _answers(column: pd.Series) -> pd.Series:
    text = as_text(column).str.strip()
    return text.mask(text.isin(MISSING)).str.casefold()
