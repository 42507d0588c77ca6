#include "notebooks/switchboard.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <list>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::notebooks {

Switchboard::Switchboard(const Path& folder, Answer answer)
    : answer_(std::move(answer)),
      folder_(folder, O_RDONLY | O_DIRECTORY),
      address_(cat("/proc/", ::getpid(), "/fd/", folder_.descriptor(), "/socket")),
      socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), folder / "socket") {
  sockaddr_un place{.sun_family = AF_UNIX};
  address_.copy(place.sun_path, sizeof place.sun_path - 1);
  if (::bind(socket_.descriptor(), reinterpret_cast<sockaddr*>(&place), sizeof place) != 0 ||
      ::listen(socket_.descriptor(), SOMAXCONN) != 0)
    throw_file_error("listen at", folder / "socket");
  thread_ = std::jthread(std::bind_front(&Switchboard::serve, this));
}

void Switchboard::serve(const std::stop_token& stop) {
  struct Call {
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };
  std::list<Call> calls;
  const std::stop_callback on_stop(stop, [&] { ::shutdown(socket_.descriptor(), SHUT_RDWR); });

  while (!stop.stop_requested()) {
    File caller(::accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "the notebook");
    calls.remove_if([](const Call& call) { return call.has_ended.load(); });
    if (caller.descriptor() < 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      continue;
    }

    Call& call = calls.emplace_back();
    call.thread = std::jthread([&, own = &call, caller = std::move(caller)]() mutable {
      converse(caller, stop);
      caller = File();
      own->has_ended = true;
    });
  }
}

void Switchboard::converse(File& caller, const std::stop_token& stop) const {
  constexpr std::size_t longest = 64 << 20;
  const std::stop_callback on_stop(stop, [&] { ::shutdown(caller.descriptor(), SHUT_RDWR); });

  Object reply;
  try {
    std::string request;
    for (std::string part(1 << 16, '\0'); request.size() < longest;) {
      const std::size_t count = caller.read(part.data(), part.size());
      request.append(part, 0, count);
      if (count < part.size()) break;
    }
    reply.add("value", answer_(parse_json(request), stop));
  } catch (...) {
    const Error error = current_error();
    reply = {
        {"code", error.code},
        {"error", error.hint.empty() ? error.message : cat(error.message, " Hint: ", error.hint)}};
  }

  try {
    caller.write(to_json(std::move(reply)));
  } catch (const Error&) {
    return;  // The notebook has gone.
  }
}

}  // namespace weir::notebooks
