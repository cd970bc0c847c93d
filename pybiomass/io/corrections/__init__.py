"""The corrections sheet: what a person has changed by hand, and why.

| step | file |
|---|---|
| read the sheet | reading.py |
| find the animal, run or frame that each row means | matching.py, fingerprints.py |
| gather each animal's changes, and refuse those that contradict each other | changes.py |

measuring/corrections.py then makes the changes.
"""

from pybiomass.io.corrections.changes import Corrections, CorrectionsSource, corrections_for

__all__ = ["Corrections", "CorrectionsSource", "corrections_for"]
