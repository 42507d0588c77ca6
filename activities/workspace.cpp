#include "activities/workspace.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "activities/registry.hpp"
#include "dataflow/copy_ends.hpp"
#include "pipelines/fabric/variables.hpp"

namespace weir::activities {
namespace {

namespace fs = std::filesystem;

Path state_in(const Path& factory, const WorkspaceOptions& options) {
  if (!options.state.empty()) return fs::absolute(options.state);
  const std::string& profile = options.profile;
  if (profile.contains('/') || profile.starts_with('.')) {
    throw Error("InvalidConfiguration", cat("'", profile, "' cannot be the name of a profile."));
  }
  return fs::absolute(factory) / ".weir" / (profile.empty() ? "default" : profile);
}

pipelines::Config load_config(const pipelines::Factory& factory, const WorkspaceOptions& options) {
  const std::vector<std::string> sets = pipelines::fabric::value_sets(factory.items());
  if (!options.config.empty())
    return pipelines::read_config(options.config, options.config.string(), options.profile, sets);
  if (fs::exists(factory.root() / "weir.yaml"))
    return pipelines::read_config(factory.root() / "weir.yaml", "weir.yaml", options.profile, sets);
  return pipelines::default_config(factory.root(), options.profile, sets);
}

// Notebooks often lie beside the factory's folder, and not in it.
Path repository_of(const Path& factory, const WorkspaceOptions& options) {
  const Path own = fs::weakly_canonical(fs::absolute(factory));
  for (Path at = own; at != at.parent_path(); at = at.parent_path()) {
    if (std::error_code unreadable; fs::exists(at / ".git", unreadable)) return at;
  }

  const Path named = fs::canonical(options.folder.empty() ? "." : options.folder);
  return std::ranges::mismatch(named, own).in1 == named.end() ? named : own;
}

pipelines::Config adjusted(pipelines::Config config, const Path& factory,
                           const WorkspaceOptions& options) {
  config.repository = repository_of(factory, options);
  config.allows_commands = options.allow_commands;
  if (options.adjust) options.adjust(config);
  return config;
}

unsigned thread_count(const WorkspaceOptions& options) {
  if (options.threads > 0) return options.threads;
  const char* chosen = std::getenv("WEIR_THREADS");
  if (!chosen) return std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  const auto count = parse_integer(chosen);
  if (!count || *count < 1 || *count > 256)
    throw Error("InvalidConfiguration", "WEIR_THREADS must be a number from 1 to 256.");
  return static_cast<unsigned>(*count);
}

}  // namespace

Path locate_factory(const WorkspaceOptions& options) {
  if (!options.folder.empty()) {
    // A configuration alone can bind a database, with no definition beside it.
    const bool bare =
        !options.config.empty() && fs::is_directory(options.folder) && fs::is_empty(options.folder);
    return bare ? options.folder : pipelines::factory_within(options.folder);
  }

  const auto enclosing = pipelines::enclosing_factory(fs::current_path());
  return enclosing ? *enclosing : pipelines::factory_within(fs::current_path());
}

Path locate_state(const WorkspaceOptions& options) {
  return state_in(options.state.empty() ? pipelines::factory_root(locate_factory(options)) : Path(),
                  options);
}

Workspace::Workspace(WorkspaceOptions options, Redactor& redactor)
    : options_(std::move(options)),
      redactor_(redactor),
      factory_(options_.factory ? options_.factory
                                : std::make_shared<pipelines::Factory>(locate_factory(options_))),
      state_(state_in(factory_->root(), options_)),
      connections_(adjusted(load_config(*factory_, options_), factory_->root(), options_), state_,
                   options_.clock, redactor) {
  connections_.set_factory(factory_);
  connections_.kept<copy::TableEngine>() = dataflow::table_engine();
  connections_.kept<datasets::EndpointRefresher>() = {copy::refresh_sql_endpoint};
}

std::shared_ptr<const pipelines::Program> Workspace::link(pipelines::Kind kind,
                                                          std::string_view name) const {
  return std::make_shared<pipelines::Program>(link(*factory_, kind, name));
}

pipelines::Program Workspace::link(const pipelines::Factory& factory, pipelines::Kind kind,
                                   std::string_view name) const {
  pipelines::Program program = pipelines::link(factory, connections_.config(), kind, name);
  connections_.check_bindings(program);
  return program;
}

const Path& Workspace::prepare_state() {
  // A folder that holds the user's own files keeps its mode, and is not hidden from git.
  fs::create_directories(state_);
  if (fs::is_empty(state_)) {
    fs::permissions(state_, fs::perms::owner_all);
    File(state_ / ".gitignore", O_WRONLY | O_CREAT).write("*\n");
  }
  return state_;
}

std::unique_ptr<engine::Engine> Workspace::start_engine(engine::Observer& observer) {
  const auto resolve = [this](const pipelines::Pipeline& pipeline,
                              const pipelines::Activity& activity) {
    return resolve_type(pipeline, activity, connections_);
  };
  const unsigned threads = thread_count(options_);
  auto engine = std::make_unique<engine::Engine>(prepare_state(), threads, options_.clock, resolve,
                                                 redactor_, observer);
  if (connections_.config().skips_waits) engine->skip_retry_intervals();
  return engine;
}

}  // namespace weir::activities
