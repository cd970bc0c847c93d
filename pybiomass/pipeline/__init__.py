"""`run`, the one command that a laboratory repeats all season. It is in running.py, and takes these steps:

| step | file |
|---|---|
| check the arguments | request.py |
| read every file, before any long work | inputs.py |
| find the corrections, and recall what they meant in the last run | corrections.py |
| in place of images, take a table of sizes | tables.py |
| measure, summarize and identify the animals | animals.py |
| fit a model, apply one, or borrow equations | modelling.py |
| choose the animals to weigh next | planning.py |
| write the tables, the model and the report | writing.py |
| write the review page | reviewing.py |
"""
