"""Which animals to weigh.

sheet.py holds `plan_weighing`, which takes these steps:

| step | file |
|---|---|
| find each animal's size and taxon, and whether it can be weighed | animals.py |
| say what mass and scatter to expect of it | expected.py |
| put the animals that are too light for the balance into batches | batches.py |
| put the weighings in order, the most useful first | ranking.py |
| work out how precise the total would be after some of them | precision.py |
| take as many as are wanted | planning.py |
| say what to expect of them | account.py |
"""
