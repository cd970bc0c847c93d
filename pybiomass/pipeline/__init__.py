"""`run`, the one command that a laboratory repeats all season. It is in running.py, and takes these steps:

| step | file |
|---|---|
| check the arguments | request.py |
| read every file, before any long work | inputs.py |
| measure, summarize and identify the animals | animals.py |
| fit a model, apply one, or borrow equations | modelling.py |
| write the tables, the model and the pages | writing.py |
"""
