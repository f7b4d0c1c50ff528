// Works up to the number in the file that it is given, and echoes any further
// arguments.

#include <stdio.h>

long countSteps(long Limit);

int main(int Argc, char **Argv) {
  FILE *Input = Argc > 1 ? fopen(Argv[1], "r") : NULL;
  long Limit;
  if (!Input || fscanf(Input, "%ld", &Limit) != 1)
    return 3;
  for (int I = 2; I < Argc; ++I)
    printf("argument <%s>\n", Argv[I]);
  printf("%ld steps\n", countSteps(Limit));
}
