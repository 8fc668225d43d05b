/* stdlib/worklist.hpp in persistent launches that stop after any round. All groups agree on each round's number and
 * length, a round reads exactly what the last one pushed, and an overflow is always seen. */
#include "protocol.pml"

#define CAPACITY 2
#define ROUNDS 4

#if defined(FAULT_TWO_COUNTERS)
#define LENGTH(round) lengths[(round) % 2]
#else
#define LENGTH(round) lengths[(round) % 3]
#endif
#define VALUE(round, i) values[(round) % 2 * CAPACITY + (i)]

/* A value is the number of the round that should read it, plus 1. Reading it leaves 0. */
byte values[2 * CAPACITY];
byte lengths[3], stored_round;

/* The launch's limit on rounds, and the groups that have yet to end. */
byte most, running;

/* For the assertions only. */
byte pushed[ROUNDS + 1], visited[ROUNDS + 1], first_round;
#define RIGHT_LENGTH(length, round) (pushed[round] > CAPACITY -> length > CAPACITY : length == pushed[round])

inline push() {
  atomic { slot = LENGTH(round + 1); LENGTH(round + 1)++; pushed[round + 1]++ }
  atomic {
    if
    :: slot < CAPACITY -> assert(VALUE(round + 1, slot) == 0); VALUE(round + 1, slot) = round + 2
#if defined(FAULT_HIDE_OVERFLOW)
    :: else -> LENGTH(round + 1) = CAPACITY
#else
    :: else -> LENGTH(round + 1) = CAPACITY + 1
#endif
    fi;
    slot = 0
  }
}

inline advance() {
  if
#if !defined(FAULT_NO_RESET)
  :: id == 0 -> LENGTH(round + 2) = 0; stored_round = round + 1
#else
  :: id == 0 -> stored_round = round + 1
#endif
  :: else
  fi;
  i = id;
  do
  :: i < size ->
    atomic { assert(VALUE(round, i) == round + 1); VALUE(round, i) = 0; visited[round]++; i = i + groups }
    /* None, one or two pushes. */
    if
    :: round + 1 < ROUNDS -> push(); if :: push() :: skip fi
    :: skip
    fi
  :: else -> i = 0; break
  od;
  meet(id, groups, before);
  atomic {
    round++;
    size = LENGTH(round);
    assert(visited[round - 1] == pushed[round - 1] && RIGHT_LENGTH(size, round))
  }
}

proctype group() {
  byte id, groups, before, round, size, slot, i;
  take_seat();
  discover(id, groups);
  if
  :: groups == 0
  :: else ->
    round = stored_round;
    atomic { size = LENGTH(round); assert(round == first_round && RIGHT_LENGTH(size, round)) }
#if !defined(FAULT_OPEN_WITHOUT_SYNC)
    meet(id, groups, before);
#endif
    do
    :: round - first_round < most && size != 0 && size <= CAPACITY -> advance()
    :: else -> break
    od
  fi;
  atomic { leave_seat(); running-- }
}

/* The host. */
init {
  d_step { VALUE(0, 0) = 1; LENGTH(0) = 1; pushed[0] = 1 }
  do
  :: LENGTH(stored_round) != 0 && LENGTH(stored_round) <= CAPACITY ->
    atomic {
      choose_seats();
      if :: most = 1 :: most = ROUNDS fi;
      poll = 0; published = 0; arrivals = 0; first_round = stored_round;
      do
      :: running < LAUNCHED -> run group(); running++
      :: else -> break
      od
    }
    _nr_pr == 1
  :: else -> break
  od;
  assert(RIGHT_LENGTH(LENGTH(stored_round), stored_round))
}
