// Calls that decline, for the compiler's warnings.
// Programs have macros like these.
#define N 1
#define nx 1
#define I 1

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <execution>
#include <list>
#include <mutex>
#include <numeric>
#include <span>
#include <vector>

using std::execution::par;

void decline(std::vector<int>& values, std::list<int>& linked, std::vector<bool>& bits, std::mutex& mutex,
             std::atomic<int>& turn, int& sum) {
  // CHECK: declining.cpp:[[@LINE+2]]:3: warning: this call of 'std::for_each' runs on the host: 'fopen' cannot run
  // CHECK-NEXT: declining.cpp:[[@LINE+2]]:{{[0-9]+}}: note: the cause is here
  std::for_each(par, values.begin(), values.end(), //
                [](int& x) { x = std::fopen("table", "r") != nullptr; });
  // CHECK-DAG: declining.cpp:[[@LINE+1]]:3: warning: {{.*}}'std::fill' {{.*}} an iterator without random access
  std::fill(par, linked.begin(), linked.end(), 1);
  // CHECK-DAG: declining.cpp:[[@LINE+1]]:3: warning: {{.*}} the bits of a std::vector<bool>
  std::fill(par, bits.begin(), bits.end(), true);
  // CHECK-DAG: declining.cpp:[[@LINE+1]]:3: warning: {{.*}} all items update this variable at once
  std::for_each(par, values.begin(), values.end(), [&](int x) { sum += x; });
  // CHECK-DAG: declining.cpp:[[@LINE+1]]:3: warning: {{.*}} this changes the function object
  std::for_each(par, values.begin(), values.end(), [digits = std::array<int, 10>{}](int& x) mutable {
    digits.fill(0);
    digits.at(x % 10) = x;
    x = digits[3];
  });
  // It changes only what it points to.
  std::for_each(par, values.begin(), values.end(), [to = std::span(values)](int x) mutable { to[x] = 1; });
  // CHECK-DAG: declining.cpp:[[@LINE+1]]:3: warning: {{.*}}'pthread_mutex_lock' cannot run
  std::for_each(par, values.begin(), values.end(), [&](int x) {
    const std::lock_guard lock(mutex);
    sum += x;
  });
  // CHECK-DAG: declining.cpp:[[@LINE+1]]:3: warning: {{.*}} this loop waits for another item
  std::for_each(par, values.begin(), values.end(), [&](int x) {
    for (int free = 0; !turn.compare_exchange_weak(free, 1);) free = 0;
    sum += x;
    turn = 0;
  });
  // A walk down a tree that waits at a node which another item holds.
  // CHECK-DAG: declining.cpp:[[@LINE+1]]:3: warning: {{.*}} this loop waits for another item
  std::for_each(par, values.begin(), values.end(), [&, nodes = &turn](int& x) {
    for (int node = 0, next = 0; (next = nodes[node]) != 0; x = node)
      if (next > 0) node = next;
  });
}
