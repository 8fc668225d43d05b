/* Discovery and the grid barrier of include/ferry/detail/grid_protocol.hpp, under a scheduler that admits only some groups.
 * A process is the one item of a group that takes part. Words have 8 bits, and memory is sequentially consistent.
 * Each FAULT_ macro breaks a protocol in one way, to show that the check can fail. */

#define LAUNCHED 3
#define PATIENCE 2
#if !defined(FEW_GROUPS)
#define FEW_GROUPS 2
#endif
#define TOP_BIT 128

/* grid_state */
byte poll, published, arrivals, released;

/* The device holds `seats` groups at once. One that has a seat keeps it until it ends; the others may start late. */
byte seats;

inline choose_seats() {
  select(seats : 1 .. LAUNCHED)
}

inline take_seat() {
  atomic { seats > 0 -> seats-- }
}

inline leave_seat() {
  seats++
}

/* `groups` is 0 for a group that came too late. A spin loop that changes nothing is a blocking condition. */
inline discover(id, groups) {
  byte seen = 1, idle = 0, now;
  atomic { id = poll; poll++ }
  if
  :: (id & TOP_BIT) != 0 -> id = 0; groups = 0
  :: id == LAUNCHED - 1 -> groups = LAUNCHED; published = groups
  :: id != 0 && id < LAUNCHED - 1 -> atomic { published != 0 -> groups = published }
  :: id == 0 && LAUNCHED > 1 ->
    do
    :: seen < LAUNCHED && idle < PATIENCE ->
      atomic { now = poll; idle = (now == seen -> idle + 1 : 0); seen = now }
    :: else -> break
    od;
    if
    :: seen == LAUNCHED -> groups = LAUNCHED
    :: else ->
#if defined(FAULT_TRUST_LAUNCH)
      groups = LAUNCHED;
#elif defined(FAULT_SPLIT_CLOSE)
      groups = poll;
      poll = poll | TOP_BIT;
#else
      atomic { groups = poll; poll = poll | TOP_BIT }
#endif
      published = groups
    fi
  fi;
  /* Dead values would only multiply the states. */
  d_step { seen = 0; idle = 0; now = 0 }
}

/* `before` is the caller's scratch. */
inline meet(id, groups, before) {
  bool flipped;
#if defined(FAULT_RESET_BARRIER)
  atomic { arrivals++; before = arrivals }
  if
  :: before == groups -> arrivals = 0
  :: else -> arrivals == 0
  fi;
#else
  atomic {
    before = arrivals;
#if defined(FAULT_EARLY_FLIP)
    arrivals = (arrivals + (id == 0 -> TOP_BIT : 1)) & 255
#else
    arrivals = (arrivals + (id == 0 -> TOP_BIT - (groups - 1) : 1)) & 255
#endif
    flipped = ((arrivals ^ before) & TOP_BIT) != 0
  }
  if
  :: groups <= FEW_GROUPS && flipped -> skip
  :: groups <= FEW_GROUPS && !flipped -> ((arrivals ^ before) & TOP_BIT) != 0
  :: groups > FEW_GROUPS && flipped -> released = (before & TOP_BIT) ^ TOP_BIT
  :: groups > FEW_GROUPS && !flipped -> ((released ^ before) & TOP_BIT) != 0
  fi;
#endif
  d_step { before = 0; flipped = false }
}
