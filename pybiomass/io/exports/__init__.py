"""A device's export, a folder of images or a table, as a row for each frame.

Every frames table passes through frames.py, which takes these steps:

| step | file |
|---|---|
| read a folder or a table | sources.py |
| find the files, and leave out backups | folders.py, copies.py |
| read the device's tables, and find each row's image | device.py, matching.py |
| read what paths and headers say | names.py, layout.py, spelling.py, frame_headers.py |
| give each animal a name of its own, where there are several exports | stacks.py, animals.py |
"""
