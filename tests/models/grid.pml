/* The discovered groups have distinct ids below their count, none passes a barrier before all have come to it, and
 * all get the same answer from grid::any. A deadlock shows as an invalid end state. */
#include "protocol.pml"

#define ROUNDS 3

byte votes[2];

/* For the assertions only. */
bool id_taken[LAUNCHED];
byte arrived[ROUNDS + 1];
bool voted_yes[ROUNDS + 1];

#if defined(FAULT_ONE_VOTE_WORD)
#define VOTE_WORD votes[0]
#else
#define VOTE_WORD votes[round % 2]
#endif

proctype group() {
  byte id, groups, before, round;
  take_seat();
  discover(id, groups);
  if
  :: groups == 0
  :: else ->
    atomic { assert(id < groups && !id_taken[id]); id_taken[id] = true }
    for (round : 1 .. ROUNDS) {
      atomic {
        if
        :: VOTE_WORD = round; voted_yes[round] = true
        :: skip
        fi;
        arrived[round]++
      }
      meet(id, groups, before);
      atomic { assert(arrived[round] == groups); assert((VOTE_WORD == round) == voted_yes[round]) }
    }
  fi;
  leave_seat()
}

init {
  byte i;
  choose_seats();
  atomic {
    for (i : 1 .. LAUNCHED) { run group() }
  }
}
