#include "tsql/lookups.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "core/override.hpp"
#include "core/text.hpp"

namespace weir::tsql {
namespace {

constexpr std::size_t id_column = Lookup::most_columns + Lookup::most_bases;
constexpr std::size_t probe_column = id_column + 1;

std::string_view bytes_of(sqlite3_value* value) {
  const auto* start = static_cast<const char*>(sqlite3_value_blob(value));
  return {start, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

template <class Take>
void for_each_hash(std::string_view hashes, Take take) {
  for (std::uint64_t hash = 0; hashes.size() >= sizeof hash; hashes.remove_prefix(sizeof hash)) {
    std::memcpy(&hash, hashes.data(), sizeof hash);
    take(hash);
  }
}

// Values as SQLite gave them.
class Cells {
public:
  void add(sqlite3_value* value) {
    Cell& cell = cells_.emplace_back(sqlite3_value_type(value));
    if (cell.storage == SQLITE_INTEGER) {
      cell.content = sqlite3_value_int64(value);
    } else if (cell.storage == SQLITE_FLOAT) {
      cell.content = std::bit_cast<std::int64_t>(sqlite3_value_double(value));
    } else if (cell.storage != SQLITE_NULL) {
      cell.content = std::ssize(bytes_);
      bytes_ += bytes_of(value);
      cell.size = sqlite3_value_bytes(value);
    }
  }

  void give(std::size_t index, sqlite3_context* call) const {
    const auto& [storage, size, content] = cells_[index];
    if (storage == SQLITE_INTEGER) sqlite3_result_int64(call, content);
    if (storage == SQLITE_FLOAT) sqlite3_result_double(call, std::bit_cast<double>(content));
    if (storage == SQLITE_TEXT)
      sqlite3_result_text(call, bytes_.data() + content, size, SQLITE_TRANSIENT);
    if (storage == SQLITE_BLOB)
      sqlite3_result_blob(call, bytes_.data() + content, size, SQLITE_TRANSIENT);
  }

private:
  struct Cell {
    int storage;
    int size = 0;
    std::int64_t content = 0;  // A number, or where its bytes start.
  };

  std::vector<Cell> cells_;
  std::string bytes_;
};

}  // namespace

class Lookups::Contents {
public:
  Contents(Lookups& owner, std::int64_t id, Lookup lookup)
      : owner_(owner), id_(id), lookup_(std::move(lookup)) {}

  // Takes SQLite's mask of columns, whose last bit stands for all that follow. No other is read.
  void want(std::uint64_t columns) {
    if ((columns & ~wanted_) != 0) has_rows_ = has_hashes_ = false;
    wanted_ |= columns;
  }

  std::int64_t row_count() {
    if (!has_rows_) read_rows();
    return row_count_;
  }

  void find(std::string_view probe, std::vector<std::int64_t>& rows) {
    if (probe.empty()) return;
    if (!has_hashes_) read_hashes();

    // A row whose key cannot be worked out matches nothing. It is offered once, so that the join
    // raises the error unless another of its conditions keeps the row out.
    rows.append_range(std::exchange(failed_, {}));
    for_each_hash(probe, [&](std::uint64_t hash) {
      auto entry = std::ranges::lower_bound(hashes_, hash, {}, &Entry::first);
      for (; entry != hashes_.end() && entry->first == hash; ++entry) rows.push_back(entry->second);
    });
    if (probe.size() == sizeof(std::uint64_t)) return;
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
  }

  void give(std::int64_t row, std::size_t column, sqlite3_context* call) const {
    if (lookup_.rows.empty()) return sqlite3_result_int64(call, row);
    const auto place = std::ranges::lower_bound(kept_, column) - kept_.begin();
    cells_.give((static_cast<std::size_t>(row) * kept_.size()) + static_cast<std::size_t>(place),
                call);
  }

private:
  using Entry = std::pair<std::uint64_t, std::int64_t>;

  void read_rows() {
    kept_.clear();
    std::string list = "1";
    for (std::size_t i = 0; i < lookup_.columns + lookup_.bases; ++i) {
      const bool is_base = i >= lookup_.columns;
      if (!is_base && i < 63 && ((wanted_ >> i) & 1U) == 0) continue;
      kept_.push_back(is_base ? Lookup::most_columns + i - lookup_.columns : i);
      list += cat(", ", lookup_.alias, is_base ? cat(".r", i - lookup_.columns) : cat(".c", i));
    }

    const Override<bool*> in_earnest(owner_.kernels_.failure, nullptr);
    sqlite::Statement query(owner_.connection_, cat("SELECT ", list, " FROM ", lookup_.rows));
    cells_ = {};
    for (row_count_ = 0; query.step(); ++row_count_) {
      for (int i = 1; std::cmp_less_equal(i, kept_.size()); ++i)
        cells_.add(sqlite3_column_value(query.handle(), i));
    }
    has_rows_ = true;
  }

  void read_hashes() {
    const std::string from = lookup_.rows.empty()
                                 ? lookup_.hashed_rows
                                 : cat("weir_lookup(", id_, ") AS ", lookup_.alias);
    sqlite::Statement query(owner_.connection_, cat("SELECT ", lookup_.alias, ".rowid, ",
                                                    lookup_.hashes, " FROM ", from));

    bool has_failed = false;
    const Override<bool*> on_trial(owner_.kernels_.failure, &has_failed);
    hashes_.clear();
    failed_.clear();
    while (query.step()) {
      const std::int64_t row = query.integer(0);
      if (std::exchange(has_failed, false)) {
        failed_.push_back(row);
      } else {
        for_each_hash(bytes_of(sqlite3_column_value(query.handle(), 1)),
                      [&](std::uint64_t hash) { hashes_.emplace_back(hash, row); });
      }
    }
    std::ranges::sort(hashes_);
    has_hashes_ = true;
  }

  Lookups& owner_;
  std::int64_t id_;
  Lookup lookup_;
  std::uint64_t wanted_ = 0;

  bool has_rows_ = false;
  std::vector<std::size_t> kept_;  // The columns that are in `cells_`, row by row.
  Cells cells_;
  std::int64_t row_count_ = 0;

  bool has_hashes_ = false;
  std::vector<Entry> hashes_;
  std::vector<std::int64_t> failed_;
};

// The virtual table.
struct Lookups::Module {
  struct Table : sqlite3_vtab {
    Lookups* owner;
  };

  struct Cursor : sqlite3_vtab_cursor {
    Contents* contents = nullptr;
    std::int64_t id = 0;
    bool is_probing = false;
    std::string probe;
    std::vector<std::int64_t> matches;
    std::int64_t at = 0;
    std::int64_t count = 0;

    [[nodiscard]] std::int64_t row() const {
      return is_probing ? matches[static_cast<std::size_t>(at)] : at;
    }
  };

  static Cursor& of(sqlite3_vtab_cursor* cursor) { return *static_cast<Cursor*>(cursor); }
  static Lookups& owner_of(sqlite3_vtab* table) { return *static_cast<Table*>(table)->owner; }

  static int connect(sqlite3* connection, void* owner, int /*count*/,
                     const char* const* /*arguments*/, sqlite3_vtab** table, char** /*fault*/) {
    std::string columns = "CREATE TABLE x (";
    for (std::size_t i = 0; i < Lookup::most_columns; ++i) columns += cat("c", i, ", ");
    for (std::size_t i = 0; i < Lookup::most_bases; ++i) columns += cat("r", i, ", ");
    *table = new Table{{}, static_cast<Lookups*>(owner)};
    return sqlite3_declare_vtab(connection, (columns + "id HIDDEN, probe HIDDEN)").c_str());
  }

  // Where there is a probe, no plan may do without it. There is none when a RIGHT JOIN looks for
  // the rows that nothing matched.
  static int choose_plan(sqlite3_vtab* table, sqlite3_index_info* plan) {
    plan->estimatedRows = 1'000'000;
    bool has_id = false;
    for (int i = 0; i < plan->nConstraint; ++i) {
      const auto column = static_cast<std::size_t>(plan->aConstraint[i].iColumn);
      if ((column != id_column && column != probe_column) ||
          plan->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
        continue;
      if (plan->aConstraint[i].usable == 0) return SQLITE_CONSTRAINT;

      plan->aConstraintUsage[i] = {column == id_column ? 1 : 2, 1};
      if (column == probe_column) plan->estimatedRows = 2;
      sqlite3_value* id = nullptr;
      if (column == id_column && sqlite3_vtab_rhs_value(plan, i, &id) == SQLITE_OK) {
        const auto found = owner_of(table).lookups_.find(sqlite3_value_int64(id));
        has_id = found != owner_of(table).lookups_.end();
        if (has_id) found->second->want(plan->colUsed);
      }
    }
    plan->estimatedCost = static_cast<double>(plan->estimatedRows);
    return has_id ? SQLITE_OK : SQLITE_CONSTRAINT;
  }

  static int start(sqlite3_vtab_cursor* cursor, int /*plan*/, const char* /*name*/, int count,
                   sqlite3_value** values) {
    Cursor& self = of(cursor);
    Lookups& owner = owner_of(cursor->pVtab);
    try {
      self.id = sqlite3_value_int64(values[0]);
      self.contents = owner.lookups_.at(self.id).get();
      self.is_probing = count > 1;
      self.matches.clear();
      if (self.is_probing) self.contents->find(self.probe = bytes_of(values[1]), self.matches);
      self.count = self.is_probing ? std::ssize(self.matches) : self.contents->row_count();
      self.at = 0;
      return SQLITE_OK;
    } catch (...) {
      owner.connection_.defer(std::current_exception());
      return SQLITE_ERROR;
    }
  }

  static int column(sqlite3_vtab_cursor* cursor, sqlite3_context* call, int position) {
    const Cursor& self = of(cursor);
    const auto index = static_cast<std::size_t>(position);
    if (index < id_column) {
      self.contents->give(self.row(), index, call);
    } else if (index == id_column) {
      sqlite3_result_int64(call, self.id);
    } else if (self.is_probing) {
      sqlite3_result_text64(call, self.probe.data(), self.probe.size(), SQLITE_TRANSIENT,
                            SQLITE_UTF8);
    } else {
      sqlite3_result_error(call, "a join was planned without its lookup", -1);
    }
    return SQLITE_OK;
  }

  static const sqlite3_module* methods() {
    static const sqlite3_module all = {
        .xConnect = connect,
        .xBestIndex = choose_plan,
        .xDisconnect =
            [](sqlite3_vtab* table) {
              delete static_cast<Table*>(table);
              return SQLITE_OK;
            },
        .xOpen =
            [](sqlite3_vtab*, sqlite3_vtab_cursor** cursor) {
              *cursor = new Cursor();
              return SQLITE_OK;
            },
        .xClose =
            [](sqlite3_vtab_cursor* cursor) {
              delete &of(cursor);
              return SQLITE_OK;
            },
        .xFilter = start,
        .xNext =
            [](sqlite3_vtab_cursor* cursor) {
              ++of(cursor).at;
              return SQLITE_OK;
            },
        .xEof =
            [](sqlite3_vtab_cursor* cursor) { return of(cursor).at >= of(cursor).count ? 1 : 0; },
        .xColumn = column,
        .xRowid =
            [](sqlite3_vtab_cursor* cursor, sqlite3_int64* rowid) {
              *rowid = of(cursor).row();
              return SQLITE_OK;
            },
    };
    return &all;
  }
};

Lookups::Lookups(sqlite::Connection& connection, Kernels& kernels)
    : connection_(connection), kernels_(kernels) {
  sqlite3_create_module(connection.handle(), "weir_lookup", Module::methods(), this);
}

Lookups::~Lookups() = default;

std::int64_t Lookups::add(Lookup lookup) {
  ++last_id_;
  lookups_[last_id_] = std::make_unique<Contents>(*this, last_id_, std::move(lookup));
  return last_id_;
}

void Lookups::remove(std::int64_t id) { lookups_.erase(id); }

}  // namespace weir::tsql
