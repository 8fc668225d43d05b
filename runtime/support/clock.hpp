// The durations and clocks of <chrono>.
#pragma once

#include <version>

// libstdc++ has them apart from its calendars and streams, which take half a second to parse.
#if defined(__GLIBCXX__) && __has_include(<bits/chrono.h>)
#include <bits/chrono.h>
#else
#include <chrono>
#endif
