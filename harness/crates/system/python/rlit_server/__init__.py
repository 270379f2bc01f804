"""A Python server: it runs a script's first imports, and then forks for each command.

rlit joins these files into one text, from `base` to `main`, and gives that to the tool's own Python,
which must look untouched to the tool. So they share their globals, and import each other only for mypy.
They use built-in modules alone, and take those out of `sys.modules` again.
"""
