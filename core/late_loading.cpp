// The other half of scripts/late_stubs.py. cmake/late_loading.cmake says why.

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <initializer_list>

namespace {

struct Slot {
  std::atomic<void*> function;
  const char* library;
  const char* name;
};

}  // namespace

// No exception can pass through the stub, so a library that is missing ends the program, as it
// would have done at the start.
extern "C" void* weir_resolve_late(Slot* slot) noexcept {  // NOLINT(misc-use-internal-linkage)
  const int callers_error = errno;
  void* library = ::dlopen(slot->library, RTLD_LAZY | RTLD_GLOBAL);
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
