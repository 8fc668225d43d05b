/* One stint of stdlib/stint.hpp, with the host's two signals at any time. All groups agree on who takes part in each
 * round and on the last one, the barrier still holds after some have left, and none of those is left waiting.
 * A round here stands for all those from one hearing to the next.
 * worklist.pml shows that the next stint may go on after any round. */
#define FEW_GROUPS few_groups
byte few_groups;
#include "protocol.pml"

#define ROUNDS 3
#define OFFER_GROUPS 1
#define END 2

#if defined(FAULT_ONE_NOTICE)
#define POSTED notices[0]
#else
#define POSTED notices[round % 2]
#endif

byte signals, groups_kept, notices[2];

/* For the assertions only. */
byte width[ROUNDS], worked[ROUNDS], last_round;

/* The host's signals matter only when they are read, so that is when they come. */
inline hear() {
  atomic {
    select(notice : signals .. 2);
    signals = notice;
    notice = (signals == 1 && groups_kept == 0 -> END : signals)
  }
}

inline depart() {
  atomic { before = arrivals; arrivals = (arrivals + 1) & 255 }
#if !defined(FAULT_SILENT_DEPARTURE)
  if
  :: (((before + 1) ^ before) & TOP_BIT) != 0 -> released = (before & TOP_BIT) ^ TOP_BIT
  :: else
  fi;
#endif
  before = 0
}

inline take_round() {
  atomic {
    assert(last_round == 0 && (width[round] == 0 || width[round] == groups));
    width[round] = groups;
    worked[round]++
  }
  if
  :: id == groups - 1 -> hear(); if :: notice != 0 -> POSTED = notice :: else fi
  :: else
  fi;
  meet(id, groups, before);
  atomic {
    assert(worked[round] == groups);
#if defined(FAULT_ALL_LISTEN)
    hear();
#else
    notice = POSTED;
#endif
    round++
  }
}

proctype group() {
  byte id, groups, before, round, notice;
  take_seat();
  discover(id, groups);
  do
  :: groups == 0 -> break
  :: groups != 0 && (round == ROUNDS || notice == END) ->
    atomic { assert(last_round == 0 || last_round == round); last_round = round }
    break
  :: groups > groups_kept && round < ROUNDS && notice == OFFER_GROUPS ->
#if defined(FAULT_LEAVERS_WAIT)
    meet(id, groups, before);
    if :: id >= groups_kept -> break :: else fi;
#else
    if
    :: id >= groups_kept -> depart(); break
    :: else -> meet(id, groups, before)
    fi;
#endif
    groups = groups_kept
  :: else -> take_round()
  od;
  leave_seat()
}

/* The grid uses either kind of barrier before the offer, and either after it. */
init {
  byte i;
  atomic {
    choose_seats();
    select(few_groups : 1 .. LAUNCHED);
    select(groups_kept : 0 .. LAUNCHED - 1);
    for (i : 1 .. LAUNCHED) { run group() }
  }
}
