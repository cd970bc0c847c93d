"""review.html, on which a person looks through the animals and makes corrections.

| step | file |
|---|---|
| choose the frames to show | views.py |
| say what is doubtful about each animal | doubts.py, likeness.py |
| put the animals and the earlier corrections into the page | page.py, page.html, page.css |
| in the browser: keep the changes, and write them as a sheet | corrections.js, storage.js |
| in the browser: draw an animal | cards.js |
| in the browser: filters, keys and saving | page.js |
"""

from pybiomass.reporting.review.page import Review, write_review

__all__ = ["Review", "write_review"]
