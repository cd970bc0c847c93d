"""Files in and out.

| to read or write | start at | which uses |
|---|---|---|
| a device's export, or a folder of images | export.py | sources.py, folders.py, copies.py, device.py, matching.py |
| what paths and headers say | names.py | layout.py, spelling.py, frame_headers.py |
| frames from several exports | animals.py | stacks.py |
| the weights sheet | weights/ | sheets/, mass_headers.py, units.py, marks.py |
| the sample sheet | samples.py | sheets/, sample_columns.py, marks.py |
| any table that a person saved | sheets/ | |
| an image | images/ | |
| a model file | archive.py | columns.py |
| results kept between runs | cache.py | |

text.py compares names and headers. For outputs:

| to change | go to |
|---|---|
| writing a file whole or not at all | files.py |
| which files a command may replace | writer.py, with records.py for how it knows its own |
| exchanging several files together, and rolling back | staging.py |
| the files of `run`; numbered pictures; how a report is known | results.py; pictures.py; reports.py |
"""
