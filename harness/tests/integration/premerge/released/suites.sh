#!/bin/sh
# Writes four suites into the current folder, with one failure of each kind. The files that
# record.sh made hold digests of these tests, so do not edit them.
set -eu
mkdir -p s/v1.2 slow bash unit

printf 'name: s\nsuffixes: [.test]\n' >s/rlit.yaml
put() { file=$1; shift; printf '%s\n' "$@" >"$file"; }
put s/passes.test 'RUN: echo'
put s/unsupported.test 'REQUIRES: nothing' 'RUN: echo'
put s/v1.2/mismatch.test 'RUN: echo %s > %t' 'RUN: echo mov r1 | cat %t - | FileCheck %s' \
  'CHECK: mismatch' 'CHECK-NEXT: mov r2'
put s/forbidden.test 'RUN: echo one bad | FileCheck %s --implicit-check-not=bad' 'CHECK: one'
put s/no-checks.test 'RUN: echo one | FileCheck %s'
put s/crash.test "RUN: sh -c 'echo \"\$0:41: Assertion failed at 0x55d0c8a4b2c8\" >&2; kill -ABRT \$\$' %S/a.cpp"
put s/exit-code.test "RUN: sh -c 'exit 3'"
put s/redirected.test "RUN: sh -c 'echo partial; exit 1' > %t"
put s/colour.test "RUN: sh -c 'printf \"\\033[31merror: red\\nstill\\033[0m \\377\\r\\n\\a\"; exit 1'"
put s/not.test 'RUN: not echo fine'
put s/diff.test 'RUN: echo a > %t.1' 'RUN: echo b > %t.2' 'RUN: diff %t.1 %t.2'
put s/count.test 'RUN: echo a | count 2'
put s/no-program.test 'RUN: no-such-program'
put s/no-file.test 'RUN: cat no-such-file'
put s/retried.test 'ALLOW_RETRIES: 1' 'RUN: false'
put s/xpass.test 'XFAIL: *' 'RUN: echo fine'
put s/no-run-line.test 'Nothing to run.'
put s/open-quote.test "RUN: echo 'one"

printf 'name: slow\nsuffixes: [.test]\ntimeout: 1\n' >slow/rlit.yaml
put slow/timeout.test 'RUN: sleep 60'

printf 'name: bash\nsuffixes: [.test]\nshell: external\n' >bash/rlit.yaml
put bash/mismatch.test 'RUN: echo first' 'RUN: echo %s one | FileCheck %s' 'CHECK: one two'
put bash/exit-code.test "RUN: sh -c 'echo error: no >&2; exit 3'"

cat >unit/lit.cfg.py <<'END'
import lit.formats
config.name, config.test_format = "unit", lit.formats.GoogleTest(".", "Tests")
END
cat >unit/MathTests <<'END'
#!/bin/sh
[ "$1" = --gtest_list_tests ] && printf 'Int.\n  Divides\n' && exit
printf '[ RUN      ] Int.Divides\n[  FAILED  ] Int.Divides (3 ms)\n'
cat >"${GTEST_OUTPUT#json:}" <<'JSON'
{"testsuites": [{"name": "Int", "testsuite": [{"name": "Divides", "result": "COMPLETED",
  "time": "0.003s", "failures": [{"failure": "math.cpp:9\n7 / 2 is not 4"}]}]}]}
JSON
exit 1
END
cat >unit/CrashTests <<'END'
#!/bin/sh
[ "$1" = --gtest_list_tests ] && printf 'Int.\n  Overflows\n' && exit
echo 'runtime error: signed integer overflow'
exit 1
END
chmod +x unit/MathTests unit/CrashTests

put ninja.log '[1/2] CXX a.o' 'FAILED: [code=1] lib/a.o' 'c++ -c a.cpp' 'a.cpp:1:1: error: no' \
  'ninja: build stopped: subcommand failed.'
