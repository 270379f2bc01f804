/* Each command of this tool depends on one kind of part. -DEDIT=N makes the first N edits, and
   moves everything. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline, aligned(4096)))
#define COMMAND(name) APART int name(int one)
#define EDITED(number) (EDIT >= number)

#define TEXT(value) #value
#define PAD(section, bytes, fill) __asm__(".pushsection " section "\n.skip " TEXT(bytes) ", " fill "\n.popsection");
PAD(".text", (EDIT + 32) * 4096, "0x90")
PAD(".rodata", EDIT * 4096, "0")

COMMAND(code) { return one + EDITED(1); }

COMMAND(string) { return puts(EDITED(2) ? "later" : "first") < 0; }

__attribute__((aligned(4096))) const int numbers[1024] = {1, 2 + EDITED(3)};
COMMAND(table) { return numbers[one]; }

APART int left(int one) { return 10 * one; }
APART int right(int one) { return 20 * one; }
COMMAND(callee) { return 1 + (EDITED(4) ? left : right)(one); }

int (*choices[2])(int) = {left, EDITED(5) ? left : right};
COMMAND(pointer) { return choices[one](one); }

struct { char before[2048]; int value; char after[2048]; } state = {.value = 1 + EDITED(6)};
COMMAND(variable) { return state.value += one; }

COMMAND(jump) {
  switch (one) {
  case EDITED(7) ? 1 : 2: return left(1) + 1;
  case EDITED(7) ? 2 : 1: return right(2) + 2;
  case 3: return left(3) * 3;
  case 4: return right(4) - 4;
  case 5: return left(5) ^ 5;
  case 6: return right(6) | 6;
  }
  return 0;
}

APART int in_child(void) { return 3 + EDITED(8); }
COMMAND(child) {
  if (!fork())
    _exit(in_child());
  wait(&one);
  return WEXITSTATUS(one);
}

APART void before_exec(void) { execl("/bin/echo", "echo", EDITED(9) ? "later" : "first", NULL); }
COMMAND(exec) { return before_exec(), one; }

COMMAND(real) { return (int)(one * (EDITED(10) ? 7.25 : 5.25)); }

COMMAND(idle) { return one; }

COMMAND(unused) { return one + EDITED(11); }

#if EDITED(12)
__attribute__((constructor)) APART void greet(void) { puts("hello"); }
#endif

COMMAND(killed) {
  if (!fork())
    raise(SIGKILL);
  return wait(&one) < 0;
}

APART int main(int count, char **words) {
#define TRY(name) if (!strcmp(words[1], #name)) printf("%d\n", name(count - 1));
  TRY(code) TRY(string) TRY(table) TRY(callee) TRY(pointer) TRY(variable) TRY(jump) TRY(child)
  TRY(exec) TRY(real) TRY(idle) TRY(unused) TRY(killed)
}

/* Keeps what follows off the last function's page. */
APART void end(void) {}
