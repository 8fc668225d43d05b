// Stands in for the C++ library's exceptions, in kernels that catch. It includes none of the library's headers, as it
// defines the same names: symbols, vtables and layouts are those of the Itanium C++ ABI and of libstdc++.
// compiler/import/Exceptions.cpp calls the functions named `ferry_exception_*`.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl58-cpp,bugprone-std-namespace-modification)

using size = decltype(sizeof 0);

namespace {

/// Lies before each thrown object.
struct alignas(16) header {
  header* outer;   ///< That of the handler around this one's.
  void* caught_as; ///< What the handler gets.
  int type;        ///< Its index among those that the kernel throws.
  int failure;     ///< What the launch reports if nothing catches it.
  int handlers;    ///< Those that are in progress.
  bool is_rethrown;
};

header* header_of(void* object) { return static_cast<header*>(object) - 1; }

/// Each item has one; see compiler/flatten/ResolveExceptions.cpp.
struct state {
  void* in_flight;
  header* caught;
  int next_failure;
};

/// An exception's text. As in both standard libraries, it is counted, and follows its length, capacity and count.
class message {
public:
  message(const char* text, size length) {
    auto* const start = static_cast<size*>(::operator new(prefix * sizeof(size) + length + 1));
    start[0] = start[1] = length;
    start[2] = 0;
    text_ = reinterpret_cast<char*>(start + prefix);
    __builtin_memcpy(text_, text, length);
    text_[length] = 0;
  }
  explicit message(const char* text) : message(text, __builtin_strlen(text)) {}
  message(const message& other) : message(other.text_) {}
  message& operator=(message other) {
    char* const old = text_;
    text_ = other.text_;
    other.text_ = old;
    return *this;
  }
  ~message() { ::operator delete(text_ - prefix * sizeof(size)); }

  const char* text() const { return text_; }

private:
  static constexpr size prefix = 3;
  char* text_;
};

char* append_number(char* to, size number) {
  size scale = 1;
  while (number / scale >= 10) scale *= 10;
  for (; scale != 0; scale /= 10) *to++ = static_cast<char>('0' + number / scale % 10);
  return to;
}

} // namespace

namespace std {

template <class> struct char_traits;
template <class> class allocator;
inline namespace __cxx11 {
template <class Char, class, class> struct basic_string {
  const Char* data;
  size length;
};
} // namespace __cxx11
using string = basic_string<char, char_traits<char>, allocator<char>>;

struct exception {
  virtual ~exception();
  virtual const char* what() const noexcept;
};
exception::~exception() = default;
const char* exception::what() const noexcept { return "std::exception"; }

#define FERRY_PLAIN_EXCEPTION(name, base, text)                                                                        \
  struct name : base {                                                                                                 \
    ~name() override;                                                                                                  \
    const char* what() const noexcept override;                                                                        \
  };                                                                                                                   \
  name::~name() = default;                                                                                             \
  const char* name::what() const noexcept { return text; }

FERRY_PLAIN_EXCEPTION(bad_alloc, exception, "std::bad_alloc")
FERRY_PLAIN_EXCEPTION(bad_array_new_length, bad_alloc, "std::bad_array_new_length")
FERRY_PLAIN_EXCEPTION(bad_cast, exception, "std::bad_cast")
FERRY_PLAIN_EXCEPTION(bad_typeid, exception, "std::bad_typeid")
FERRY_PLAIN_EXCEPTION(bad_function_call, exception, "bad_function_call")
FERRY_PLAIN_EXCEPTION(bad_weak_ptr, exception, "bad_weak_ptr")

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define FERRY_EXCEPTION_WITH_TEXT(name)                                                                                \
  struct name : exception {                                                                                            \
    explicit name(const char*);                                                                                        \
    explicit name(const string&);                                                                                      \
    name(const name&) noexcept;                                                                                        \
    name(name&&) noexcept;                                                                                             \
    name& operator=(const name&) noexcept;                                                                             \
    name& operator=(name&&) noexcept;                                                                                  \
    ~name() override;                                                                                                  \
    const char* what() const noexcept override;                                                                        \
    message said;                                                                                                      \
  };                                                                                                                   \
  name::name(const char* text) : said(text) {}                                                                         \
  name::name(const string& text) : said(text.data, text.length) {}                                                     \
  name::name(const name& other) noexcept : exception(), said(other.said) {}                                            \
  name& name::operator=(const name& other) noexcept {                                                                  \
    said = other.said;                                                                                                 \
    return *this;                                                                                                      \
  }                                                                                                                    \
  name& name::operator=(name&& other) noexcept { return *this = other; }                                               \
  name::name(name&& other) noexcept : exception(), said(other.said) {}                                                 \
  name::~name() = default;                                                                                             \
  const char* name::what() const noexcept { return said.text(); }                                                      \
  [[noreturn]] void __throw_##name(const char* text) { throw name(text); }
// NOLINTEND(bugprone-macro-parentheses)

FERRY_EXCEPTION_WITH_TEXT(logic_error)
FERRY_EXCEPTION_WITH_TEXT(runtime_error)

#define FERRY_DERIVED_EXCEPTION(name, base)                                                                            \
  struct name : base {                                                                                                 \
    explicit name(const char*);                                                                                        \
    explicit name(const string&);                                                                                      \
    ~name() override;                                                                                                  \
  };                                                                                                                   \
  name::name(const char* text) : base(text) {}                                                                         \
  name::name(const string& text) : base(text) {}                                                                       \
  name::~name() = default;                                                                                             \
  [[noreturn]] void __throw_##name(const char* text) { throw name(text); }

FERRY_DERIVED_EXCEPTION(domain_error, logic_error)
FERRY_DERIVED_EXCEPTION(invalid_argument, logic_error)
FERRY_DERIVED_EXCEPTION(length_error, logic_error)
FERRY_DERIVED_EXCEPTION(out_of_range, logic_error)
FERRY_DERIVED_EXCEPTION(range_error, runtime_error)
FERRY_DERIVED_EXCEPTION(overflow_error, runtime_error)
FERRY_DERIVED_EXCEPTION(underflow_error, runtime_error)

[[noreturn]] void __throw_bad_alloc() { throw bad_alloc(); }
[[noreturn]] void __throw_bad_array_new_length() { throw bad_array_new_length(); }
[[noreturn]] void __throw_bad_cast() { throw bad_cast(); }
[[noreturn]] void __throw_bad_function_call() { throw bad_function_call(); }

} // namespace std

extern "C" {

[[gnu::const]] state* own_state() noexcept __asm__("ferry.variable.exceptions");
void start_unwinding(void* object) noexcept __asm__("ferry.start_unwinding");
void destroy_exception(int type, void* object) noexcept __asm__("ferry.destroy_exception");

/// The next throw is reported as this failure, unless it is caught.
void ferry_exception_blame(int failure) noexcept { own_state()->next_failure = failure; }

void ferry_exception_throw(void* object, int type) noexcept {
  *header_of(object) = {nullptr, object, type, own_state()->next_failure, 0, false};
  start_unwinding(object);
}

/// At a landing pad, whose own calls must not see the exception in flight.
void* ferry_exception_land() noexcept {
  void* const object = own_state()->in_flight;
  own_state()->in_flight = nullptr;
  return object;
}
void ferry_exception_resume(void* object) noexcept { own_state()->in_flight = object; }

int ferry_exception_type(void* object) noexcept { return header_of(object)->type; }
int ferry_exception_failure(void* object) noexcept { return header_of(object)->failure; }

/// A handler for a pointer gets the pointer itself.
void ferry_exception_match(void* object, long offset, bool is_pointer) noexcept {
  char* const whole = is_pointer ? *static_cast<char**>(object) : static_cast<char*>(object);
  header_of(object)->caught_as = whole ? whole + offset : nullptr;
}

/// The library's formats have at most one `%s`, and two `%zu`.
[[noreturn]] void ferry_exception_throw_out_of_range(const char* format, const char* name, size first, size second) {
  constexpr size digits = 20;
  auto* const text = static_cast<char*>(
      __builtin_malloc(__builtin_strlen(format) + (name ? __builtin_strlen(name) : 0) + 2 * digits + 1));
  char* end = text;
  for (size number = first; *format != 0; ++format) {
    if (*format != '%') {
      *end++ = *format;
    } else if (*++format == 's') {
      while (name && *name != 0) *end++ = *name++;
    } else {
      end = append_number(end, number);
      number = second;
      ++format;
    }
  }
  const struct owner {
    std::string whole;
    ~owner() { __builtin_free(const_cast<char*>(whole.data)); }
  } formatted{{text, static_cast<size>(end - text)}};
  throw std::out_of_range(formatted.whole);
}

void* __cxa_allocate_exception(size bytes) noexcept {
  return static_cast<header*>(__builtin_malloc(sizeof(header) + bytes)) + 1;
}
void __cxa_free_exception(void* object) noexcept { __builtin_free(header_of(object)); }
void* __cxa_get_exception_ptr(void* object) noexcept { return header_of(object)->caught_as; }

void* __cxa_begin_catch(void* object) noexcept {
  header* const own = header_of(object);
  if (own->handlers++ == 0) {
    own->outer = own_state()->caught;
    own_state()->caught = own;
  }
  own->is_rethrown = false;
  return own->caught_as;
}

void __cxa_end_catch() noexcept {
  header* const own = own_state()->caught;
  if (--own->handlers != 0) return;
  own_state()->caught = own->outer;
  if (own->is_rethrown) return;
  destroy_exception(own->type, own + 1);
  __builtin_free(own);
}

void __cxa_rethrow() {
  header* const own = own_state()->caught;
  if (!own) __builtin_trap();
  own->is_rethrown = true;
  start_unwinding(own + 1);
}

[[noreturn]] void __cxa_bad_cast() { throw std::bad_cast(); }
[[noreturn]] void __cxa_bad_typeid() { throw std::bad_typeid(); }
[[noreturn]] void __cxa_throw_bad_array_new_length() { throw std::bad_array_new_length(); }

} // extern "C"
// NOLINTEND(*-reserved-identifier,cert-dcl58-cpp,bugprone-std-namespace-modification)
