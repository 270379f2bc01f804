# This file makes its folder a suite. Relative paths start here.
version: 1

# Files with these endings are tests, except in these folders.
suffixes: [.test]
excludes: [Inputs]

# Tests write in Output folders beside them, unless you name another place.
#exec_root: ../build/test

# Where your programs are. A tool named mycc gives RUN lines %mycc.
#path: [../build/bin]
#tools:
#  mycc: { required: true }

# Shorthands for RUN lines.
#substitutions:
#  "%compile": "%mycc -O2 -S -o -"
