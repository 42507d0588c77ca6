#include "copy/pump.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/error.hpp"

namespace weir::copy {
namespace {

// The last message is the reader's exception, or a null one.
using Message = std::variant<Schema, Batch, std::exception_ptr>;

class Channel final : public RowSink {
public:
  explicit Channel(std::stop_token stop) : stop_(std::move(stop)) {}

  void begin(const Schema& schema) override { send(schema); }

  bool write(const Batch& batch) override {
    constexpr std::size_t capacity = 3;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop_, [&] { return messages_.size() < capacity; });
    if (stop_.stop_requested()) throw interrupted();
    lock.unlock();
    send(batch);
    return true;
  }

  void send(Message message) {
    const std::scoped_lock lock(mutex_);
    messages_.push_back(std::move(message));
    changed_.notify_all();
  }

  Message receive() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !messages_.empty(); });
    Message message = std::move(messages_.front());
    messages_.pop_front();
    changed_.notify_all();
    return message;
  }

private:
  std::stop_token stop_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Message> messages_;
};

}  // namespace

void pump(const std::function<void(RowSink&)>& read, RowSink& sink, const std::stop_source& stop) {
  Channel channel(stop.get_token());
  const std::jthread reader([&] {
    try {
      read(channel);
      channel.send(std::exception_ptr());
    } catch (...) {
      channel.send(std::current_exception());
    }
  });
  Message message;
  try {
    while (!std::holds_alternative<std::exception_ptr>(message = channel.receive())) {
      if (const auto* schema = std::get_if<Schema>(&message)) {
        sink.begin(*schema);
      } else {
        sink.write(std::get<Batch>(message));
      }
    }
  } catch (...) {
    stop.request_stop();
    throw;
  }
  if (const auto& failure = std::get<std::exception_ptr>(message)) std::rethrow_exception(failure);
}

void in_parallel(std::size_t count, std::size_t threads, const std::stop_source& stop,
                 const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  bool stopped_by_cause = false;
  const auto drain = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        if (stop.stop_requested()) throw interrupted();
        work(index);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex);
      // The cause counts, not the interruptions that it brings about.
      if (!failure || (!stopped_by_cause && current_error().code != "Cancelled"))
        failure = std::current_exception();
      stopped_by_cause = stopped_by_cause || current_error().code != "Cancelled";
      stop.request_stop();
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < threads) others.emplace_back(drain);
    drain();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace weir::copy
