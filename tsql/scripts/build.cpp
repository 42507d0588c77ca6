#include "tsql/scripts/build.hpp"

#include <algorithm>
#include <deque>
#include <list>

#include "tsql/syntax/lexer.hpp"
#include "tsql/syntax/parser.hpp"

namespace weir::tsql {
namespace {

// What is left to run of a script.
struct Pending {
  const Script* script;
  std::deque<std::string_view> batches;
  Settings settings;
  std::optional<SqlError> obstacle;
};

// The errors that another script may yet put right.
bool is_for_want_of_something(const SqlError& error) {
  return is_one_of(error.code,
                   "207 208 547 1718 1767 1776 2501 2715 2760 2812 3728 4121 4701 4902 4920 5313 "
                   "8197 15135 15151 22105 22901 22931 1921 12703 46501 2727");
}

bool is_word(const Token& token, std::string_view words) {
  return token.kind == Token::Kind::Word && is_one_of(token.text, words);
}

bool mentions_change(const std::vector<Token>& tokens) {
  return std::ranges::any_of(tokens,
                             [](const Token& token) { return is_word(token, "UPDATE DELETE"); });
}

bool changes_rows(std::string_view batch) {
  const std::vector<Token> tokens = tokenize(batch);
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (is_word(tokens[i], "PROC PROCEDURE FUNCTION TRIGGER") && i > 0 &&
        is_word(tokens[i - 1], "CREATE ALTER"))
      return false;
    if (is_word(tokens[i], "GRANT DENY REVOKE")) return false;
    if (is_word(tokens[i], "INSERT INTO MERGE UPDATE DELETE TRUNCATE") &&
        (i == 0 || !is_word(tokens[i - 1], "ON")))
      return true;
    if (is_word(tokens[i], "EXEC EXECUTE") && tokens[i + 1].text != "(" &&
        !lower(batch).contains("extendedproperty"))
      return true;
  }
  return false;
}

// The last part of the name of each object that a batch creates.
std::vector<std::string> created_by(std::string_view batch) {
  const std::vector<Token> tokens = tokenize(batch);
  std::vector<std::string> names;
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (is_word(tokens[i], "CREATE ALTER") &&
        is_word(tokens[i + 1], "TABLE VIEW PROC PROCEDURE FUNCTION SCHEMA TYPE SEQUENCE") &&
        (is_word(tokens[i], "CREATE") || (i > 0 && is_word(tokens[i - 1], "OR")))) {
      const bool has_schema = i + 4 < tokens.size() && tokens[i + 3].text == ".";
      names.push_back(lower(tokens[i + (has_schema ? 4 : 2)].text));
    }
  }
  return names;
}

// The tables whose rows or rules a batch would change, by its words. Nothing if it runs a procedure
// of the user's, or computed SQL, which could change any.
std::optional<std::vector<ast::Name>> tables_changed_by(std::string_view batch) {
  const std::vector<Token> tokens = tokenize(batch);
  std::vector<ast::Name> names;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const auto follows = [&](std::string_view words) {
      return i > 0 && is_word(tokens[i - 1], words);
    };
    if (is_word(tokens[i], "PROC PROCEDURE FUNCTION") && follows("CREATE ALTER")) break;

    std::size_t next = i + 1;
    const ast::Name name = name_at(tokens, next);
    if (is_word(tokens[i], "EXEC EXECUTE")) {
      const bool is_system = istarts_with(name.object, "sp_") || istarts_with(name.object, "xp_");
      if (!is_system || is_one_of(name.object, "sp_executesql sp_MSforeachtable sp_rename"))
        return std::nullopt;
    }

    const bool names_table = is_word(tokens[i], "INSERT INTO UPDATE DELETE MERGE ON") ||
                             (is_word(tokens[i], "TABLE") && follows("ALTER TRUNCATE")) ||
                             (is_word(tokens[i], "FROM") && follows("DELETE"));
    if (names_table && !name.object.empty()) names.push_back(name);

    // After UPDATE or DELETE, the name may be an alias of any table that the statement reads.
    const bool may_be_target = is_word(tokens[i], "FROM JOIN") && mentions_change(tokens);
    if (may_be_target && !name.object.empty()) names.push_back(name);
  }
  return names;
}

// Holds a batch's warnings until it is known to stand.
class HeldWarnings final : public Results {
public:
  void warn(Notice notice, const std::string& message) override {
    held.emplace_back(notice, message);
  }
  std::vector<std::pair<Notice, std::string>> held;
};

class Builder {
public:
  Builder(Context& context, Interpreter& interpreter, Results& results)
      : context_(context), interpreter_(interpreter), results_(results) {}

  void run(std::span<const Script> scripts) {
    for (const Script& script : scripts) {
      const std::vector<std::string_view> batches = split_batches(script.text);
      pending_.push_back({&script, {batches.begin(), batches.end()}});
    }
    while (!pending_.empty()) {
      const bool progressed =
          pass(true) || pass(false) || break_circle() || skip_ahead() || pass_over_dependant();
      if (!progressed && !pending_.empty()) throw SqlError(root_cause());
      add_waiting_keys();
    }
    drop_spoilt_tables();

    if (context_.skipped_a_table &&
        !std::ranges::contains(context_.catalog().all(), "TABLE", &CatalogObject::kind))
      throw Error(
          "InvalidScript",
          "The scripts made no table: under SET NOEXEC ON they skipped all that they define.");
  }

private:
  // If `patient`, no rows are written while an earlier script is held up: its defaults, keys and
  // triggers may be yet to come.
  bool pass(bool patient) {
    bool progressed = false;
    bool held_up = false;
    for (Pending& script : pending_) {
      while (!script.batches.empty() &&
             !(patient && held_up && context_.transaction_count == 0 &&
               changes_rows(script.batches[0])) &&
             step(script))
        progressed = true;
      held_up = held_up || !script.batches.empty();
      if (progressed && !patient) break;
    }
    pending_.remove_if([](const Pending& script) { return script.batches.empty(); });
    return progressed;
  }

  // Tables that refer to each other: one is made without its key, which is added later.
  bool break_circle() {
    const Override postponing(context_.waiting_keys, &waiting_keys_);
    for (Pending& script : pending_) {
      if (!script.obstacle || script.obstacle->number != 1767 || !is_to_come(*script.obstacle))
        continue;
      const std::size_t before = waiting_keys_.size();
      if (step(script)) return true;
      waiting_keys_.resize(before);
    }
    return false;
  }

  void add_waiting_keys() {
    std::erase_if(waiting_keys_, [&](const ast::DefineTable& key) {
      if (!pending_.empty() && !context_.find(key.constraints[0].parent)) return false;
      Binder binder(context_);
      define(binder, key);
      return true;
    });
  }

  // A definition that needs something from further down its own script is set apart from it.
  bool skip_ahead() {
    for (auto script = pending_.begin(); script != pending_.end(); ++script) {
      if (!script->obstacle || script->batches.size() < 2 || changes_rows(script->batches[0]) ||
          !is_to_come(*script->obstacle))
        continue;
      pending_.insert(script, {script->script,
                               {script->batches[0]},
                               script->settings,
                               std::exchange(script->obstacle, {})});
      script->batches.pop_front();
      return true;
    }
    return false;
  }

  // Whether the error is about something that a batch which has not run creates.
  [[nodiscard]] bool is_to_come(const SqlError& error) const {
    const std::string message = lower(error.message);
    for (const Pending& script : pending_) {
      for (const std::string_view batch : script.batches) {
        for (const std::string& name : created_by(batch)) {
          for (const char before : {'.', '\'', '"'}) {
            if (message.contains(cat(before, name, before == '"' ? '"' : '\'')) ||
                message.contains(cat('.', name, '"')) || message.ends_with(cat('.', name, '.')))
              return true;
          }
        }
      }
    }
    return false;
  }

  [[nodiscard]] const SqlError& root_cause() const {
    const auto root = std::ranges::find_if(pending_, [&](const Pending& script) {
      return script.obstacle && !is_to_come(*script.obstacle);
    });
    return (root == pending_.end() ? pending_.front() : *root).obstacle.value();
  }

  void undo_batch() {
    context_.connection.execute("ROLLBACK TO batch");
    context_.transaction_count = 0;
    context_.used_identities.clear();
    context_.global_cursors.clear();
  }

  // Leaves out a script's next batch, unless there is no telling what would be amiss without it.
  bool pass_over(Pending& script, const Error& cause, bool is_undone = false) {
    const std::string_view batch = script.batches[0];
    const std::optional<std::vector<ast::Name>> touched = tables_changed_by(batch);
    if (!touched) return false;

    if (!is_undone) undo_batch();
    spoilt_.append_range(*touched);
    left_out_.append_range(created_by(batch));
    drop_spoilt_tables();
    results_.warn(Notice::InitPassedOver,
                  cat(Path(cause.where.file).filename().string(), ":", cause.where.line,
                      ": the database was made without this batch, and without any table that it "
                      "would have changed. ",
                      cause.message));
    script.obstacle.reset();
    script.batches.pop_front();
    return true;
  }

  // A batch that waits for what was left out is left out too.
  bool pass_over_dependant() {
    for (Pending& script : pending_) {
      if (!script.obstacle || script.batches.empty()) continue;
      const auto is_left_out = [&](const Token& token) {
        return token.kind <= Token::Kind::QuotedName &&
               std::ranges::contains(left_out_, lower(token.text));
      };
      if (std::ranges::any_of(tokenize(script.batches[0]), is_left_out) &&
          pass_over(script, SqlError(*script.obstacle), true))
        return true;
    }
    return false;
  }

  // A table that lacks some of its rows or rules must not be read as if it were whole.
  void drop_spoilt_tables() {
    for (const ast::Name& name : spoilt_) {
      const ObjectPointer table = context_.find(name);
      if (!table) continue;
      left_out_.push_back(lower(table->name));

      std::vector<Parameter> none;
      Results ignored;
      const std::string drop =
          cat("DROP TABLE ", enclose(table->schema, '[', ']'), ".", enclose(table->name, '[', ']'));
      try {
        interpreter_.run_batch(drop, none, ignored);
      } catch (const SqlError& error) {
        throw Refused(cat("a batch that changes ", table->full_name(),
                          ", which cannot be left out, since: ", error.message));
      }
    }
  }

  // Runs a script's next batch. False if it has to wait.
  bool step(Pending& script) {
    const std::string_view batch = script.batches[0];
    if (context_.transaction_count == 0) {
      context_.connection.execute(std::exchange(marked_, true) ? "RELEASE batch; SAVEPOINT batch"
                                                               : "SAVEPOINT batch");
    }
    const bool can_undo = context_.transaction_count == 0;
    context_.settings = script.settings;
    const Override beside(context_.script_folder, script.script->folder_of(batch));
    HeldWarnings warnings;
    std::vector<Parameter> none;
    try {
      interpreter_.run_batch(batch, none, warnings);
    } catch (SqlError& error) {
      script.script->place(error, batch);
      if (!can_undo || !is_for_want_of_something(error)) throw;
      undo_batch();
      script.obstacle = error;
      return false;
    } catch (Refused& refusal) {
      script.script->place(refusal, batch);
      if (!can_undo || !pass_over(script, refusal)) throw;
      return true;
    } catch (Error& error) {
      script.script->place(error, batch);
      throw;
    }
    for (const auto& [notice, message] : warnings.held) results_.warn(notice, message);
    script.settings = context_.settings;
    script.obstacle.reset();
    script.batches.pop_front();
    if (script.batches.empty() && (context_.transaction_count > 0 || script.settings.no_exec)) {
      Error error("InvalidScript", script.settings.no_exec
                                       ? "The script stopped itself with SET NOEXEC ON."
                                       : "The script leaves a transaction open.");
      script.script->place(error, batch);
      throw Error(error);
    }
    return true;
  }

  Context& context_;
  Interpreter& interpreter_;
  Results& results_;
  std::list<Pending> pending_;
  std::vector<ast::DefineTable> waiting_keys_;
  std::vector<ast::Name> spoilt_;
  std::vector<std::string> left_out_;
  bool marked_ = false;
};

}  // namespace

void build(Context& context, Interpreter& interpreter, std::span<const Script> scripts,
           Results& results) {
  const Override in_script(context.runs_script, true);
  const Override building(context.builds, true);
  Atomic whole(context, true);
  Builder(context, interpreter, results).run(scripts);
  whole.commit();
}

}  // namespace weir::tsql
