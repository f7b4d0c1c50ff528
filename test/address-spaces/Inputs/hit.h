// The function whose calls the tests count.

#ifndef ZBRS_TEST_ADDRESS_SPACES_INPUTS_HIT_H
#define ZBRS_TEST_ADDRESS_SPACES_INPUTS_HIT_H

static volatile int Hits;

__attribute__((noipa)) void hit(void) { ++Hits; }

static void hitTimes(int Times) {
  for (int I = 0; I < Times; ++I)
    hit();
}

#endif // ZBRS_TEST_ADDRESS_SPACES_INPUTS_HIT_H
