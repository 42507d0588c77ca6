// The other half of scripts/late_stubs.py. cmake/late_loading.cmake says why.

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <future>
#include <initializer_list>
#include <thread>

namespace {

struct Slot {
  std::atomic<void*> function;
  const char* library;
  const char* name;
};

constexpr int how = RTLD_LAZY | RTLD_GLOBAL;
thread_local bool is_loader = false;

// Arrow's allocator takes the thread that loads it for the main one, and crashes some time after
// that thread has ended. So a library is loaded by a thread that lasts as long as the program.
void* load(const char* name) {
  if (is_loader || ::gettid() == ::getpid()) return ::dlopen(name, how);
  if (void* library = ::dlopen(name, how | RTLD_NOLOAD)) return library;

  std::promise<void*> loaded;
  std::future<void*> library = loaded.get_future();
  std::thread([name, loaded = std::move(loaded)] mutable {
    is_loader = true;
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);

    loaded.set_value(::dlopen(name, how));
    while (true) ::pause();
  }).detach();
  // If that failed, trying again leaves the reason where this thread can read it.
  void* handle = library.get();
  return handle ? handle : ::dlopen(name, how);
}

}  // namespace

// No exception can pass through the stub, so a library that is missing ends the program, as it
// would have done at the start.
extern "C" void* weir_resolve_late(Slot* slot) noexcept {  // NOLINT(misc-use-internal-linkage)
  const int callers_error = errno;
  void* library = load(slot->library);
  void* function = library ? ::dlsym(library, slot->name) : nullptr;
  if (!function) {
    for (const char* part : {"error: weir is not whole, so install it again: ",
                             static_cast<const char*>(::dlerror()), "\n"})
      std::fputs(part, stderr);
    ::_exit(2);
  }
  slot->function = function;
  errno = callers_error;
  return function;
}
