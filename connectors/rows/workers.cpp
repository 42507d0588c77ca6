#include "connectors/rows/workers.hpp"

#include <arrow/util/thread_pool.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <vector>

namespace weir::connectors {
namespace {

// A helper may start only after all is done, so this outlasts the call.
struct Shared {
  Shared(std::size_t count, const std::function<void(std::size_t)>& given)
      : work(given), faults(count), unfinished(static_cast<std::ptrdiff_t>(count)) {}

  void drain() {
    for (std::size_t number = next++; number < faults.size(); number = next++) {
      try {
        work(number);
      } catch (...) {
        faults[number] = std::current_exception();
      }
      unfinished.count_down();
    }
  }

  const std::function<void(std::size_t)>& work;
  std::vector<std::exception_ptr> faults;
  std::atomic<std::size_t> next = 0;
  std::latch unfinished;
};

}  // namespace

void share_out(std::size_t count, const std::function<void(std::size_t)>& work) {
  const auto shared = std::make_shared<Shared>(count, work);
  arrow::internal::ThreadPool& pool = *arrow::internal::GetCpuThreadPool();
  for (std::size_t helper = 1;
       helper < std::min<std::size_t>(count, static_cast<std::size_t>(pool.GetCapacity()));
       ++helper)
    std::ignore = pool.Spawn([shared] { shared->drain(); });

  shared->drain();
  shared->unfinished.wait();
  for (const std::exception_ptr& fault : shared->faults) {
    if (fault) std::rethrow_exception(fault);
  }
}

}  // namespace weir::connectors
