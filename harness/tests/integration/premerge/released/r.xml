<?xml version="1.0" encoding="UTF-8"?>
<testsuites time="1.10">
<testsuite name="bash" tests="2" failures="2" skipped="0" time="0.07">
<testcase classname="bash.bash" name="exit-code.test" time="0.03">
  <failure><![CDATA[Exit Code: 3

Command Output (stderr):
--
sh -c 'echo error: no >&2; exit 3' # RUN: at line 1
+ sh -c 'echo error: no >&2; exit 3'
error: no

--
]]></failure>
</testcase>
<testcase classname="bash.bash" name="mismatch.test" time="0.04">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
first

--
Command Output (stderr):
--
echo first # RUN: at line 1
+ echo first
echo /tmp/released/bash/mismatch.test one | FileCheck /tmp/released/bash/mismatch.test # RUN: at line 2
+ echo /tmp/released/bash/mismatch.test one
+ FileCheck /tmp/released/bash/mismatch.test
/tmp/released/bash/mismatch.test:3:8: error: CHECK: expected string not found in input
CHECK: one two
       ^
<stdin>:1:1: note: scanning from here
/tmp/released/bash/mismatch.test one
^
<stdin>:1:28: note: possible intended match here
/tmp/released/bash/mismatch.test one
                           ^

Input file: <stdin>
Check file: /tmp/released/bash/mismatch.test

-dump-input=help explains the following input dump.

Input was:
<<<<<<
           1: /tmp/released/bash/mismatch.test one 
check:3'0    {                                     } search range (exclusive bounds)
check:3'1                                            error: no match found in search range
check:3'2                                ?           possible intended match
>>>>>>

--
]]></failure>
</testcase>
</testsuite>
<testsuite name="s" tests="18" failures="16" skipped="1" time="0.06">
<testcase classname="s.s" name="colour.test" time="0.01">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
sh -c 'printf "\033[31merror: red\nstill\033[0m \377\r\n\a"; exit 1'
# executed command: sh -c 'printf "\033[31merror: red\nstill\033[0m \377\r\n\a"; exit 1'
# .---command stdout------------
# | [31merror: red
[0m# | [31mstill[0m �
# | 
# `-----------------------------
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="s.s" name="count.test" time="0.00">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
echo a | count 2
# executed command: echo a
# executed command: count 2
# .---command stderr------------
# | Expected 2 lines, got 1.
# `-----------------------------
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="s.s" name="crash.test" time="0.00">
  <failure><![CDATA[Exit Code: -6

Command Output (stdout):
--
# RUN: at line 1
sh -c 'echo "$0:41: Assertion failed at 0x55d0c8a4b2c8" >&2; kill -ABRT $$' /tmp/released/s/a.cpp
# executed command: sh -c 'echo "$0:41: Assertion failed at 0x55d0c8a4b2c8" >&2; kill -ABRT $$' /tmp/released/s/a.cpp
# .---command stderr------------
# | /tmp/released/s/a.cpp:41: Assertion failed at 0x55d0c8a4b2c8
# `-----------------------------
# error: command failed with exit status: -6

--
]]></failure>
</testcase>
<testcase classname="s.s" name="diff.test" time="0.00">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
echo a > /tmp/released/s/Output/diff.test.tmp.1
# executed command: echo a
# RUN: at line 2
echo b > /tmp/released/s/Output/diff.test.tmp.2
# executed command: echo b
# RUN: at line 3
diff /tmp/released/s/Output/diff.test.tmp.1 /tmp/released/s/Output/diff.test.tmp.2
# executed command: diff /tmp/released/s/Output/diff.test.tmp.1 /tmp/released/s/Output/diff.test.tmp.2
# .---command stdout------------
# | *** /tmp/released/s/Output/diff.test.tmp.1
# | --- /tmp/released/s/Output/diff.test.tmp.2
# | ***************
# | *** 1 ****
# | ! a
# | --- 1 ----
# | ! b
# `-----------------------------
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="s.s" name="exit-code.test" time="0.01">
  <failure><![CDATA[Exit Code: 3

Command Output (stdout):
--
# RUN: at line 1
sh -c 'exit 3'
# executed command: sh -c 'exit 3'
# note: command had no output on stdout or stderr
# error: command failed with exit status: 3

--
]]></failure>
</testcase>
<testcase classname="s.s" name="forbidden.test" time="0.00">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
echo one bad | FileCheck /tmp/released/s/forbidden.test --implicit-check-not=bad
# executed command: echo one bad
# executed command: FileCheck /tmp/released/s/forbidden.test --implicit-check-not=bad
# .---command stderr------------
# | command line:1:22: error: IMPLICIT-CHECK-NOT: excluded string found in input
# | -implicit-check-not='bad'
# |                      ^
# | <stdin>:1:5: note: found here
# | one bad
# |     ^~~
# | 
# | Input file: <stdin>
# | Check file: /tmp/released/s/forbidden.test
# | 
# | -dump-input=help explains the following input dump.
# | 
# | Input was:
# | <<<<<<
# |             1: one bad 
# | not:imp1'0       {     } search range (exclusive bounds)
# | not:imp1'1         !~~   error: no match expected
# | >>>>>>
# `-----------------------------
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="s.s" name="no-checks.test" time="0.00">
  <failure><![CDATA[Exit Code: 2

Command Output (stdout):
--
# RUN: at line 1
echo one | FileCheck /tmp/released/s/no-checks.test
# executed command: echo one
# .---command stdout------------
# | one
# `-----------------------------
# executed command: FileCheck /tmp/released/s/no-checks.test
# .---command stderr------------
# | error: no check strings found with prefix 'CHECK:'
# `-----------------------------
# error: command failed with exit status: 2

--
]]></failure>
</testcase>
<testcase classname="s.s" name="no-file.test" time="0.00">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
cat no-such-file
# executed command: cat no-such-file
# .---command stderr------------
# | [Errno 2] No such file or directory: 'no-such-file'
# `-----------------------------
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="s.s" name="no-program.test" time="0.00">
  <failure><![CDATA[Exit Code: 127

Command Output (stdout):
--
# RUN: at line 1
no-such-program
# executed command: no-such-program
# .---command stderr------------
# | 'no-such-program': command not found
# `-----------------------------
# error: command failed with exit status: 127

--
]]></failure>
</testcase>
<testcase classname="s.s" name="no-run-line.test" time="0.00">
  <failure><![CDATA[/tmp/released/s/no-run-line.test: error: Test has no 'RUN:' line]]></failure>
</testcase>
<testcase classname="s.s" name="not.test" time="0.00">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
not echo fine
# executed command: not echo fine
# .---command stdout------------
# | fine
# `-----------------------------
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="s.s" name="open-quote.test" time="0.00">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# shell parser error on RUN: at line 1: echo 'one
# /tmp/released/s/open-quote.test:1: error: a ' is never closed

--
]]></failure>
</testcase>
<testcase classname="s.s" name="passes.test" time="0.00"/>
<testcase classname="s.s" name="redirected.test" time="0.02">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
sh -c 'echo partial; exit 1' > /tmp/released/s/Output/redirected.test.tmp
# executed command: sh -c 'echo partial; exit 1'
# .---redirected output from '/tmp/released/s/Output/redirected.test.tmp'
# | partial
# `-----------------------------
# note: command had no output on stdout or stderr
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="s.s" name="retried.test" time="0.02">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 2
false
# executed command: false
# note: command had no output on stdout or stderr
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="s.s" name="unsupported.test" time="0.00">
  <skipped message="Missing required feature(s): nothing"/>
</testcase>
<testcase classname="s.v1_2" name="mismatch.test" time="0.00">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
echo /tmp/released/s/v1.2/mismatch.test > /tmp/released/s/v1.2/Output/mismatch.test.tmp
# executed command: echo /tmp/released/s/v1.2/mismatch.test
# RUN: at line 2
echo mov r1 | cat /tmp/released/s/v1.2/Output/mismatch.test.tmp - | FileCheck /tmp/released/s/v1.2/mismatch.test
# executed command: echo mov r1
# .---command stdout------------
# | mov r1
# `-----------------------------
# executed command: cat /tmp/released/s/v1.2/Output/mismatch.test.tmp -
# .---command stderr------------
# | [Errno 2] No such file or directory: '-'
# `-----------------------------
# error: command failed with exit status: 1
# executed command: FileCheck /tmp/released/s/v1.2/mismatch.test
# .---command stderr------------
# | /tmp/released/s/v1.2/mismatch.test:4:13: error: CHECK-NEXT: expected string not found in input
# | CHECK-NEXT: mov r2
# |             ^
# | <stdin>:1:30: note: scanning from here
# | /tmp/released/s/v1.2/mismatch.test
# |                              ^
# | 
# | Input file: <stdin>
# | Check file: /tmp/released/s/v1.2/mismatch.test
# | 
# | -dump-input=help explains the following input dump.
# | 
# | Input was:
# | <<<<<<
# |           1: /tmp/released/s/v1.2/mismatch.test 
# | next:4'0                                 {      } search range (exclusive bounds)
# | next:4'1                                          error: no match found in search range
# | >>>>>>
# `-----------------------------
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="s.s" name="xpass.test" time="0.00">
  <failure><![CDATA[Exit Code: 0

Command Output (stdout):
--
# RUN: at line 2
echo fine
# executed command: echo fine
# .---command stdout------------
# | fine
# `-----------------------------

--
]]></failure>
</testcase>
</testsuite>
<testsuite name="slow" tests="1" failures="1" skipped="0" time="1.03">
<testcase classname="slow.slow" name="timeout.test" time="1.03">
  <failure><![CDATA[Exit Code: -9
Timeout: Reached timeout of 1 seconds

Command Output (stdout):
--
# RUN: at line 1
sleep 60
# executed command: sleep 60
# note: command had no output on stdout or stderr
# error: command failed with exit status: -9
# error: command reached timeout: True

--
]]></failure>
</testcase>
</testsuite>
<testsuite name="unit" tests="2" failures="2" skipped="0" time="0.01">
<testcase classname="unit._/CrashTests/0" name="1" time="0.01">
  <failure><![CDATA[Script(shard):
--
GTEST_OUTPUT=json:/tmp/lit-tmp-5p9fcC/job-oONpgH/report.json GTEST_SHUFFLE=0 GTEST_TOTAL_SHARDS=1 GTEST_SHARD_INDEX=0 /tmp/released/unit/./CrashTests
--

runtime error: signed integer overflow

--
exit: 1
--
shard JSON output does not exist: /tmp/lit-tmp-5p9fcC/job-oONpgH/report.json]]></failure>
</testcase>
<testcase classname="unit._/MathTests/Int" name="Divides" time="0.00">
  <failure><![CDATA[Script:
--
/tmp/released/unit/./MathTests --gtest_filter=Int.Divides
--
math.cpp:9
7 / 2 is not 4
]]></failure>
</testcase>
</testsuite>
</testsuites>
