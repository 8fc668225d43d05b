// Memory that a kernel has written goes straight to the system, which cannot take a fault on it.
#include "away.hpp"
#include "plain/module.hpp"
#include "test.hpp"

#include <aio.h>
#include <condition_variable>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <poll.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <thread>

namespace {

using bytes = std::vector<unsigned char>;

/// Several chunks, and no whole number of pages.
constexpr ssize_t size = 200'001;

/// They are compared outside REQUIRE, which would print them.
bool is_sample(const bytes& data) { return data == sample_values<unsigned char>(size); }

/// Alone in a slab: nothing else in these tests has its size.
template <class T> class small_object {
public:
  explicit small_object(const T& value = {}) : room_(std::make_unique<room>(value)) {}
  T* operator->() const { return &room_->value; }
  T& operator*() const { return room_->value; }
  T* away() const {
    send_away(&room_->value, sizeof(T));
    return &room_->value;
  }

private:
  union room {
    explicit room(const T& value) : value(value) {}
    T value;
    char padding[2900];
  };
  std::unique_ptr<room> room_;
};

class small_text {
public:
  explicit small_text(const std::string& text) { text.copy(characters_->data(), characters_->size() - 1); }
  char* away() const { return characters_.away()->data(); }

private:
  small_object<std::array<char, 512>> characters_;
};

struct scratch_folder {
  std::string path = std::filesystem::temp_directory_path() / "ferry-managed-XXXXXX";
  scratch_folder() { REQUIRE(mkdtemp(path.data())); }
  ~scratch_folder() { std::filesystem::remove_all(path); }
};

struct descriptor {
  int number = -1;
  ~descriptor() { close(number); }
  operator int() const { return number; }
};

struct round_trip {
  bytes sent = sample_values<unsigned char>(size), received = bytes(size);
  descriptor file{memfd_create("round trip", 0)};

  void rewind() const { REQUIRE(lseek(file, 0, SEEK_SET) == 0); }
};

struct socket_pair {
  descriptor near, far;
  socket_pair() {
    const small_object<std::array<int, 2>> ends;
    REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends.away()->data()) == 0);
    near.number = (*ends)[0];
    far.number = (*ends)[1];
  }
};

std::vector<iovec> pieces_of(bytes& data, size_t count) {
  std::vector<iovec> pieces;
  for (size_t i = 0; i < count; ++i) {
    const size_t begin = data.size() * i / count, end = data.size() * (i + 1) / count;
    pieces.push_back({data.data() + begin, end - begin});
  }
  return pieces;
}

int exit_status_of(pid_t child) {
  const small_object<int> status(-1);
  REQUIRE(waitpid(child, status.away(), 0) == child);
  return WIFEXITED(*status) ? WEXITSTATUS(*status) : -1;
}

alignas(64) unsigned char large_global[1 << 20];

} // namespace

TEST_CASE_METHOD(round_trip, "files take and fill memory that is on the device") {
  SECTION("read and write") {
    REQUIRE(write(file, away(sent), size) == size);
    rewind();
    REQUIRE(read(file, away(received), size) == size);
  }
  SECTION("at an offset") {
    REQUIRE(pwrite(file, away(sent), size, 7) == size);
    REQUIRE(pread(file, away(received), size, 7) == size);
  }
  SECTION("by the number of the call") {
    REQUIRE(syscall(SYS_pwrite64, file.number, away(sent), size, 0) == size);
    REQUIRE(syscall(SYS_read, file.number, away(received), size) == size);
  }
  SECTION("in many pieces, whose list is on the device too") {
    constexpr int count = 700;
    std::vector<iovec> from = pieces_of(sent, count), to = pieces_of(received, count);
    away(sent);
    REQUIRE(writev(file, away(from), count) == size);
    away(received);
    REQUIRE(preadv(file, away(to), count, 0) == size);
  }
  SECTION("through a large global") {
    std::copy(sent.begin(), sent.end(), large_global);
    rewrite_on_device(large_global, sizeof large_global);
    REQUIRE(write(file, large_global, size) == size);
    REQUIRE(pread(file, away(received), size, 0) == size);
  }
  SECTION("asynchronously") {
    REQUIRE(write(file, sent.data(), size) == size);
    aiocb request{};
    request.aio_fildes = file;
    request.aio_buf = away(received);
    request.aio_nbytes = size;
    const aiocb* const requests[] = {&request};
    REQUIRE(aio_read(&request) == 0);
    REQUIRE(aio_suspend(requests, 1, nullptr) == 0);
    REQUIRE(aio_return(&request) == size);
  }
  SECTION("stdio") {
    std::FILE* stream = fdopen(dup(file), "w+");
    REQUIRE(std::fwrite(away(sent), 1, size, stream) == size);
    REQUIRE(std::fseek(stream, 0, SEEK_SET) == 0);
    REQUIRE(std::fread(away(received), size, 1, stream) == 1);
    REQUIRE(std::fclose(stream) == 0);
  }
  SECTION("stdio with the program's own buffer") {
    std::vector<char> buffer(2 * size);
    std::FILE* stream = fdopen(dup(file), "w");
    REQUIRE(std::setvbuf(stream, buffer.data(), _IOFBF, buffer.size()) == 0);
    for (const unsigned char byte : sent) std::fputc(byte, stream);
    rewrite_on_device(buffer.data(), buffer.size());
    REQUIRE(std::fclose(stream) == 0);
    REQUIRE(pread(file, received.data(), size, 0) == size);
  }
  SECTION("iostreams") {
    const scratch_folder folder;
    const small_text path(folder.path + "/data");
    std::ofstream out(path.away());
    REQUIRE(out.write(reinterpret_cast<char*>(away(sent)), size).flush().good());
    std::ifstream in(path.away());
    REQUIRE(in.read(reinterpret_cast<char*>(away(received)), size).good());
  }
  SECTION("in a library that was built without Ferry") {
    REQUIRE(plain_write(file, away(sent), size) == size);
    rewind();
    REQUIRE(plain_read(file, away(received), size) == size);
  }
  SECTION("in a library that is loaded later, and loaded again") {
    for (int load = 0; load < 2; ++load) {
      away(sent);
      const plain_module module;
      rewind();
      REQUIRE(module.find<decltype(plain_write)>("plain_write")(file, sent.data(), size) == size);
      rewind();
      REQUIRE(module.find<decltype(plain_read)>("plain_read")(file, away(received), size) == size);
    }
  }
  REQUIRE(is_sample(received));

  // The device's copy must not outlive what the system has written.
  flip_on_device(received.data(), size, 0);
  REQUIRE(is_sample(received));
  REQUIRE(is_sample(sent));
}

TEST_CASE("a failing call keeps its errno, and a call that succeeds leaves it alone") {
  bytes data(size);
  unsigned char* start = away(data);
  const ssize_t failed = read(-1, start, size);
  const int problem = errno;
  REQUIRE(failed == -1);
  REQUIRE(problem == EBADF);

  start = away(data);
  errno = EDOM;
  const ssize_t filled = getrandom(start, 256, 0);
  const int kept = errno;
  REQUIRE(filled == 256);
  REQUIRE(kept == EDOM);
}

TEST_CASE("sockets take messages that are on the device") {
  const socket_pair sockets;
  const small_text text("over the wire");
  constexpr ssize_t length = sizeof "over the wire";
  bytes received(size);

  SECTION("send and recv") {
    REQUIRE(send(sockets.near, text.away(), length, 0) == length);
    const small_object<pollfd> ready({sockets.far, POLLIN, 0});
    REQUIRE(poll(ready.away(), 1, 0) == 1);
    REQUIRE(ready->revents == POLLIN);
    REQUIRE(recv(sockets.far, away(received), size, 0) == length);
  }
  SECTION("with headers") {
    iovec from{text.away(), length}, to{away(received), size};
    msghdr out{};
    out.msg_iov = &from;
    out.msg_iovlen = 1;
    REQUIRE(sendmsg(sockets.near, &out, 0) == length);
    const small_object<mmsghdr> in;
    in->msg_hdr.msg_iov = &to;
    in->msg_hdr.msg_iovlen = 1;
    REQUIRE(recvmmsg(sockets.far, in.away(), 1, 0, nullptr) == 1);
    REQUIRE(in->msg_len == length);
  }
  REQUIRE(std::string(reinterpret_cast<char*>(received.data())) == "over the wire");
}

TEST_CASE("a call that blocks keeps its buffer while kernels use the bytes beside it") {
  const socket_pair sockets;
  bytes data(size);
  unsigned char* start = away(data);
  ssize_t count = 0;
  std::thread reader([&] { count = read(sockets.far, start, 3); });
  while (is_unreadable(start)) std::this_thread::yield();
  flip_on_device(start + 3, size - 3, 1);
  REQUIRE(write(sockets.near, "abc", 3) == 3);
  reader.join();
  REQUIRE(count == 3);
  REQUIRE(std::string(start, start + 4) == "abc\1");
  REQUIRE(std::count(data.begin(), data.end(), 1) == size - 3);
}

TEST_CASE("a cancelled call returns its loan") {
  const socket_pair sockets;
  bytes data(size);
  iovec buffer{away(data), size};
  std::pair<int, iovec*> task(sockets.far, &buffer);
  const auto wait_for_ever = [](void* argument) -> void* {
    const auto [file, piece] = *static_cast<decltype(task)*>(argument);
    return readv(file, piece, 1) < 0 ? nullptr : piece;
  };
  pthread_t reader{};
  REQUIRE(pthread_create(&reader, nullptr, wait_for_ever, &task) == 0);
  while (is_unreadable(buffer.iov_base)) std::this_thread::yield();
  void* result = nullptr;
  REQUIRE(pthread_cancel(reader) == 0);
  REQUIRE(pthread_join(reader, &result) == 0);
  REQUIRE(result == PTHREAD_CANCELED);
  REQUIRE_NOTHROW(away(data));
}

TEST_CASE("paths and structures may lie in slabs that are on the device") {
  const scratch_folder folder;
  const small_text inner(folder.path + "/inner"), first(folder.path + "/inner/first"), link(folder.path + "/link");
  REQUIRE(mkdir(inner.away(), 0700) == 0);
  const descriptor file{open(first.away(), O_CREAT | O_WRONLY, 0600)};
  REQUIRE(write(file, "12345", 5) == 5);

  const small_object<struct stat> status;
  REQUIRE(stat(first.away(), status.away()) == 0);
  REQUIRE(status->st_size == 5);
  REQUIRE((status->st_mode & 0777) == 0600);

  REQUIRE(symlink("inner/first", link.away()) == 0);
  const small_object<std::array<char, 64>> target;
  REQUIRE(readlink(link.away(), target.away()->data(), 63) > 0);
  REQUIRE(std::string(target->data()) == "inner/first");

  const small_object<struct flock> lock;
  lock->l_type = F_WRLCK;
  REQUIRE(fcntl(file, F_GETLK, lock.away()) == 0);
  REQUIRE(lock->l_type == F_UNLCK);

  const small_object<timespec> pause({0, 1000});
  REQUIRE(nanosleep(pause.away(), nullptr) == 0);
  REQUIRE(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, pause.away()) == 0);

  REQUIRE(unlink(first.away()) == 0);
  REQUIRE(rmdir(inner.away()) == 0);
}

TEST_CASE("other processes get what the kernel wrote") {
  const small_text command("exit $CODE"), variable("CODE=42");
  SECTION("fork") {
    bytes data = sample_values<unsigned char>(size);
    away(data);
    const pid_t child = fork();
    if (child == 0) _exit(is_sample(data) ? 42 : 1);
    REQUIRE(exit_status_of(child) == 42);
  }
  SECTION("posix_spawn") {
    char shell[] = "sh", option[] = "-c";
    const small_object<std::array<char*, 4>> arguments({shell, option, command.away(), nullptr});
    char* environment[] = {variable.away(), nullptr};
    pid_t child = 0;
    REQUIRE(posix_spawn(&child, "/bin/sh", nullptr, nullptr, arguments.away()->data(), environment) == 0);
    REQUIRE(exit_status_of(child) == 42);
  }
  SECTION("system, with a variable from putenv") {
    std::string setting = "CODE=42";
    setting.resize(size);
    REQUIRE(putenv(away(setting)) == 0);
    rewrite_on_device(&setting[size / 2], 1);
    flip_on_device(&setting[6], 1, 0);
    REQUIRE_FALSE(is_unreadable(setting.data()));
    const int status = std::system(command.away()); // NOLINT(bugprone-command-processor): it is what is tested.
    unsetenv("CODE");
    REQUIRE(WEXITSTATUS(status) == 42);
  }
}

TEST_CASE("threads wait on objects in the heap while kernels write beside them") {
  struct shared {
    std::mutex mutex;
    std::condition_variable changed;
    int turn = 0;
    std::atomic<int> atomic_turn{0};
    sem_t semaphores[2]{};
    // A large block, which is protected again however often it faults.
    unsigned char payload[size]{};
  };
  const auto state = std::make_unique<shared>();
  for (sem_t& one : state->semaphores) sem_init(&one, 0, 0);
  sem_post(&state->semaphores[0]);

  constexpr int turns = 200, flipped = 64;
  std::atomic<int> playing{2};
  const auto play = [&](int player) {
    for (int turn = player; turn < turns; turn += 2) {
      {
        std::unique_lock lock(state->mutex);
        state->changed.wait(lock, [&] { return state->turn == turn; });
        ++state->turn;
      }
      state->changed.notify_all();

      sem_wait(&state->semaphores[player]);
      sem_post(&state->semaphores[1 - player]);

      state->atomic_turn.wait(turn - 1);
      ++state->atomic_turn;
      state->atomic_turn.notify_all();
      // So that launches find the chunk without a loan, and take it.
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    --playing;
  };
  flip_on_device(state->payload, flipped, 1);
  std::thread first(play, 0), second(play, 1);
  int launches = 1;
  for (; playing != 0; ++launches) {
    flip_on_device(state->payload, flipped, 1);
    ferry::default_queue().wait();
  }
  first.join();
  second.join();
  REQUIRE(state->turn == turns);
  REQUIRE(state->atomic_turn == turns);
  REQUIRE(std::count(state->payload, state->payload + flipped, launches % 2) == flipped);
}

TEST_CASE("a wait that times out may have all its arguments on the device") {
  struct waiting {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    timespec long_ago{1, 0};
  };
  const small_object<waiting> state;
  REQUIRE(pthread_mutex_lock(&state.away()->mutex) == 0);
  waiting* all = state.away();
  REQUIRE(pthread_cond_timedwait(&all->condition, &all->mutex, &all->long_ago) == ETIMEDOUT);
  REQUIRE(pthread_mutex_unlock(&state.away()->mutex) == 0);
}
