// Calls glibc's string functions for ever, at all lengths and alignments.

#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { Size = 16384 };
static char Text[Size], Copy[Size];
static volatile unsigned Seen;

/// Makes a branch of each of the low bits, so that a wrong result shows.
static void use(long Value) {
  for (int Bit = 0; Bit < 3; ++Bit)
    if (Value >> Bit & 1)
      ++Seen;
}

int main(void) {
  for (;;) {
    size_t Length = rand() % (rand() % 16 ? 150 : 5000);
    // Both begin near the end of a page, which the functions treat apart.
    char *A = Text + 4096 - (long)Text % 4096 + 4000 + rand() % 128;
    char *B = Copy + 4096 - (long)Copy % 4096 + 4000 + rand() % 128;
    char Letter = 'a' + rand() % 26;
    memset(A, 'e', Length);
    for (int I = 0; Length && I < 4; ++I)
      A[rand() % Length] = 'a' + rand() % 26;
    A[Length] = 0;

    use(stpcpy(B, A) - B);
    B[rand() % (Length + 1)] ^= Length % 2 ? 0 : ' ';
    use(strlen(A) + strnlen(B, 77));
    use(strcmp(A, B));
    use(strncmp(A, B, Length / 2));
    use(strcasecmp(A, B));
    use(memcmp(A, B, Length));
    use((long)strchr(A, Letter));
    use((long)strrchr(A, Letter));
    use((long)memchr(A, Letter, Length));
    use((long)memrchr(A, Letter, Length));
    use((long)strstr(A, ((char[]){'e', Letter, 0})));
    use(strspn(A, "abcde"));
    use(strcspn(A, "uvwxyz"));
    memmove(B + rand() % 40, B + rand() % 40, Length);
    strncpy(B, A, rand() % 200);
    memcpy(B, A, Length + 1);
    use(strlen(strcat(B, "tail")));
    use(snprintf(B, 64, "%zu %.9s", Length, A));
    use(strtol(B, NULL, 10));
  }
}
