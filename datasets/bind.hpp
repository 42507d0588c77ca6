#pragma once

#include "datasets/endpoint.hpp"

// Turns a dataset, and what an activity says of it, into an Endpoint.
namespace weir::datasets {

// All that binding may look at. It does no I/O, so `validate` runs the very code that a run does.
struct Binder {
  [[nodiscard]] Dataset dataset(const Properties& reference) const {
    return resolver.dataset(Reference::read(reference));
  }
  [[nodiscard]] Service service(const Properties& reference) const {
    return resolver.service(Reference::read(reference));
  }

  // Runs a check of what a sound definition may still need here, such as a binding. What that
  // throws ends a run's binding; `validate` notes it and goes on, to find the rest too.
  template <class Check>
  void require(Check check) const {
    try {
      check();
    } catch (const Error& error) {
      if (!note_need || !error.need()) throw;
      note_need(error);
    }
  }
  void require_store(const Service& service) const {
    require([&] { connections.check_store(service); });
  }
  void require_database(const Service& service) const {
    require([&] { connections.check_database(service); });
  }

  const Resolver& resolver;
  const Connections& connections;
  Reporter reporter;
  std::function<void(const Error&)> note_need;
};

// What is wanted of a dataset's files. A legacy dataset with no format is text for the first, and
// bytes for the second.
enum class Content : std::uint8_t { Rows, RowsOrBytes };

// Whether it is neither a table nor a REST resource.
bool holds_files(const Dataset& dataset);

// Each of these throws for what weir cannot do with the dataset, and for a setting of it that
// nothing reads. What is left unread of the activity's `settings` is for its caller to refuse.
Endpoint bind_source(const Binder& binder, const Dataset& dataset, const Properties& settings,
                     Content content);
Endpoint bind_sink(const Binder& binder, const Dataset& dataset, const Properties& settings,
                   Content content);

// For an activity that needs only the place, and no rows, so that files may have any format.
enum class Errand : std::uint8_t {
  Find,     // It has no filter.
  List,     // It may have a time window.
  Measure,  // The same, but the columns are wanted too.
  Delete,   // It may have any filter, and goes into folders only if it says so.
};
Endpoint bind_place(const Binder& binder, const Dataset& dataset, const Properties& settings,
                    Errand errand);

// A request to an address within a service, or within the one that weir.yaml binds it to.
WebCall call_through(const Binder& binder, Service service, const std::string& relative);

// A bound of a time window, if it is set.
std::optional<Ticks> read_moment(const Properties& owner, std::string_view key);

// A data flow chooses its files and its rows by options of its own.
struct FlowUse {
  bool is_sink = false;
  std::optional<std::int64_t> skipped_lines;
  bool has_header = false;  // Unless the dataset says.
  bool has_loose_json = false;
  bool keeps_namespaces = true;
  std::vector<std::string> title_lines;
};
Endpoint bind_for_flow(const Binder& binder, const Dataset& dataset, FlowUse use);

}  // namespace weir::datasets
