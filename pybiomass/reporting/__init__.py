"""The HTML report, and the runs that end in one."""
