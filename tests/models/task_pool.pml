/* stdlib/task_protocol.hpp, over launches that end with a time slice or at the host's signals. Every task runs exactly
 * once, every launch runs some, and a group that finds all others idle leaves no task in a deque. A deadlock shows as
 * an invalid end state. Each group has one item, and has been discovered; grid.pml checks that part. */

#define MOST_GROUPS 2
#define RING_SIZE 2
#define UNLIMITED 255

/* Tasks 1, 3 and 4 spawn two each, enough to overflow a ring and to wrap round it. An empty slot is 0. */
#define TASKS 7
#define FIRST_CHILD(task) (task == 1 -> 2 : (task == 3 -> 4 : 6))
#define CHILDREN(task) (task == 1 || task == 3 || task == 4 -> 2 : 0)

#define SLOT(deque, position) rings[(deque) * RING_SIZE + (position) % RING_SIZE]
#define DISMISSED (signals == 2 || (signals == 1 && self >= groups_kept))
#define OTHER ((self + 1) % groups)

byte backlog[TASKS], waiting, spill[TASKS], rings[MOST_GROUPS * RING_SIZE];

/* task_counters, and each task_deque */
byte claimed, spilled, idle;
bool stop, locks[MOST_GROUPS];
byte bottoms[MOST_GROUPS], tops[MOST_GROUPS];

/* The stint. */
byte groups, steps, groups_kept, signals;

/* For the assertions only. */
bool has_run[TASKS + 1], made_progress;

inline put_aside(which) {
  atomic { spill[spilled] = which; spilled++ }
}

inline take_slot(deque, position) {
  atomic { task = SLOT(deque, position); SLOT(deque, position) = 0; assert(task != 0) }
}

inline run_task() {
  atomic { assert(!has_run[task]); has_run[task] = true; made_progress = true }
  do
  :: spawned < CHILDREN(task) && spawned < room ->
    atomic {
      assert(SLOT(self, top + spawned) == 0);
      SLOT(self, top + spawned) = FIRST_CHILD(task) + spawned;
      spawned++
    }
  :: spawned < CHILDREN(task) && spawned >= room -> put_aside(FIRST_CHILD(task) + spawned); spawned++
  :: else -> break
  od;
  task = 0
}

inline pop() {
  atomic { !locks[self] -> locks[self] = true }
  d_step {
    top = top + (spawned < room -> spawned : room);
    found = top != bottoms[self];
    top = top - found;
    tops[self] = top;
    room = RING_SIZE - (top - bottoms[self]);
    spawned = 0
  }
  locks[self] = false
}

inline claim() {
  atomic {
    if
    :: claimed < waiting -> task = backlog[waiting - claimed - 1]; claimed++
    :: else
    fi
  }
}

/* A spin loop that changes nothing is a blocking condition. */
inline steal() {
  do
  :: atomic { idle == groups -> assert(bottoms[0] == tops[0] && bottoms[1] == tops[1]) } break
  :: stop || DISMISSED -> break
  :: bottoms[OTHER] != tops[OTHER] ->
    atomic { !locks[OTHER] -> locks[OTHER] = true }
    if
    :: bottoms[OTHER] == tops[OTHER] -> locks[OTHER] = false
    :: else ->
#if !defined(FAULT_THIEF_STAYS_IDLE)
      idle--;
#endif
      atomic { first = bottoms[OTHER]; bottoms[OTHER]++ }
#if defined(FAULT_EARLY_RELEASE)
      locks[OTHER] = false;
      take_slot(OTHER, first);
#else
      take_slot(OTHER, first);
      locks[OTHER] = false;
#endif
      first = 0;
      break
    fi
  od
}

proctype group(byte self) {
  byte steps_left = steps, top, room, spawned, task, first;
  bool has_stepped, stopping, found;
  do
  ::
#if defined(FAULT_NO_FIRST_STEP)
    stopping = DISMISSED;
#else
    stopping = has_stepped && DISMISSED;
#endif
    atomic {
      has_stepped = true;
      if
      :: steps_left == 0 -> stop = true
      :: steps_left == UNLIMITED
      :: else -> steps_left--
      fi
    }
    stopping = stopping || stop;
    pop();
    if
    :: found && !stopping -> take_slot(self, top); run_task()
    :: found && stopping ->
      take_slot(self, top);
#if !defined(FAULT_NO_SPILL)
      put_aside(task);
#endif
      task = 0
    :: !found && stopping ->
#if !defined(FAULT_LEAVER_NOT_IDLE)
      idle++;
#endif
      break
    :: !found && !stopping ->
      claim();
      if :: task == 0 -> idle++; steal() :: else fi;
      if :: task == 0 -> break :: else -> run_task() fi
    fi
  od
}

/* It may send no signal, or only the first, so no group can count on one. */
proctype signaller() {
  do
  :: atomic { signals < 2 -> signals++ }
  :: break
  od
}

inline carry_over() {
  d_step {
    assert(made_progress);
    waiting = waiting - claimed;
    for (i : 0 .. TASKS - 1) {
      if
      :: i >= waiting -> backlog[i] = (i - waiting < spilled -> spill[i - waiting] : 0)
      :: else
      fi
    }
    waiting = waiting + spilled;
    for (i : 0 .. TASKS - 1) { spill[i] = 0 }
    for (i : 0 .. MOST_GROUPS - 1) { bottoms[i] = 0; tops[i] = 0 }
    claimed = 0; spilled = 0; idle = 0; stop = false; signals = 0; made_progress = false;
    groups = 0; steps = 0; groups_kept = 0
  }
}

/* The host. */
init {
  byte i;
  d_step { backlog[0] = 1; waiting = 1 }
  do
  :: waiting != 0 ->
    atomic {
      select(groups : 1 .. MOST_GROUPS);
      select(groups_kept : 0 .. 1);
      if :: steps = 1 :: steps = 2 :: steps = UNLIMITED fi;
      for (i : 0 .. groups - 1) { run group(i) }
      run signaller()
    }
    _nr_pr == 1;
    carry_over()
  :: else -> break
  od;
  for (i : 1 .. TASKS) { assert(has_run[i]) }
}
