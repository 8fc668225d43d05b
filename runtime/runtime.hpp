// The whole runtime: the definitions of all that api/api.hpp declares.
#pragma once

#include <ferry/runtime/api/devices.hpp>
#include <ferry/runtime/api/events.hpp>
#include <ferry/runtime/api/launches.hpp>
#include <ferry/runtime/api/managed.hpp>
#include <ferry/runtime/api/memory.hpp>
#include <ferry/runtime/api/priorities.hpp>
#include <ferry/runtime/api/services.hpp>
#ifndef FERRY_HOST_ONLY
#include <ferry/runtime/api/handles.hpp>
#include <ferry/runtime/api/standard_calls.hpp>
#endif
