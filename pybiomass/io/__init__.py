"""Files in and out.

| to read or write | start at | which uses |
|---|---|---|
| a device's export, or a folder of images | export.py | folders.py, device.py, names.py |
| the weights sheet | weights/ | sheets.py |
| the sample sheet | samples.py | sheets.py |
| any table that a person saved | sheets.py | delimited.py, workbooks.py, rows.py, decimals.py, limits.py |
| an image | images.py | |
| a model file | archive.py | columns.py |
| results kept between runs | cache.py | |

files.py writes outputs whole or not at all, and text.py compares names and headers.
"""
