"""Files in and out.

| to read or write | start at |
|---|---|
| a device's export, or a folder of images | exports/ |
| an image | images/ |
| the weights sheet | weights/ |
| the sample sheet | samples/ |
| the corrections sheet | corrections/ |
| any table that a person saved | sheets/ |
| what the words of a header mean | headers/ |
| a model file | archive.py, which uses columns.py |
| results kept between runs | cache.py |
| a command's results, in place of earlier ones | outputs/ |

files.py writes a file whole or not at all, and text.py compares names and headers. text_bytes.py and stretches.py keep
long columns quick.
"""
