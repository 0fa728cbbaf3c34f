// mgc._core, which python/mgc/_core.pyi describes.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "mgc/core/log.h"
#include "mgc/core/parallel.h"
#include "mgc/core/stop.h"
#include "mgc/encoders/plugin.h"
#include "mgc/features/embedder.h"
#include "mgc/io/certificates.h"
#include "mgc/nn/global_settings.h"
#include "mgc/prediction/predictor.h"
#include "mgc/report/outputs.h"
#include "shared_options.h"
#include "work.h"

namespace mgc::python {
namespace {

namespace nb = nanobind;
using cli::Arguments;
using cli::Command;
using Plugins = std::vector<std::shared_ptr<Plugin>>;
using Matrix = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using OwnMatrix = nb::ndarray<nb::numpy, float>;
using Sound = std::shared_ptr<Recording>;

OwnMatrix matrix_of(std::vector<float> values, int64_t width) {
  auto* held = new std::vector(std::move(values));
  const nb::capsule owner(held,
                          [](void* own) noexcept { delete static_cast<std::vector<float>*>(own); });
  return {held->data(), {held->size() / width, static_cast<size_t>(width)}, owner};
}

// A file's name need not be UTF-8.
nb::object text_of(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "backslashreplace"));
}

nb::object from_package(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

void write_to_python(LogLevel level, std::string_view message) {
  tell_caller([level, text = std::string(message)] {
    from_package("mgc._log", "write")(level != LogLevel::info, text_of(text));
  });
}

void redraw_in_python(std::string_view line) {
  tell_caller([text = std::string(line)] { from_package("mgc._log", "redraw")(text_of(text)); });
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Stopped&) {  // in another thread, as the interpreter ends
    PyErr_SetNone(PyExc_SystemExit);
  } catch (const InputError& error) {
    PyErr_SetObject(from_package("mgc._errors", "InputError").ptr(), text_of(error.what()).ptr());
  } catch (const std::runtime_error& error) {
    PyErr_SetObject(PyExc_RuntimeError, text_of(message_of(error)).ptr());
  }
}

Command command_with(const std::string& name, const Arguments& arguments) {
  return {.name = name,
          .on_parse =
              [arguments](Command& command) {
                command.fill(arguments);
                return true;
              },
          .is_quiet = true};
}

std::string describe_options() {
  Json commands;
  cli::describe_commands([&](const Command& command) {
    for (const Option& option : command.options)
      commands[command.name].push_back(
          {key_of(option.name), key_of(option.alias), option.help, value_of(option)});
  });
  return commands.dump();
}

/// A model that is kept between calls, with the settings that each call takes up again.
template <typename Model>
struct Kept {
  std::shared_ptr<Model> model;
  nn::Device device;
  int threads = thread_count();

  template <typename Use>
  auto use(const Use& function) const {
    return compute([*this, function] {
      set_thread_count(threads);
      nn::set_up_libtorch(device);
      return function(*model);
    });
  }
};

Kept<Embedder> open_embedder(const Arguments& arguments, const Plugins& plugins) {
  return compute([=] {
    const PluginScope scope(plugins);
    Command command = command_with("embed", arguments);
    Experiment experiment{.features = {.layers = "final"}};
    command.add(experiment, cli::describes_features);
    static_cast<void>(command.parse("", "", cli::Compute::device));
    const nn::Device device = Command::start(command.device, experiment.features.precision);
    return Kept<Embedder>{std::make_shared<Embedder>(experiment.features, device), device};
  });
}

std::vector<std::pair<std::string, OwnMatrix>> embed(
    const Kept<Embedder>& kept, const std::variant<Sound, std::vector<fs::path>>& audio,
    const std::string& pool_name) {
  const Pool pool = pool_named(pool_name);
  std::map<Layer, std::vector<float>> rows = kept.use([=](Embedder& embedder) {
    if (const Sound* sound = std::get_if<Sound>(&audio)) return embedder.embed(**sound, pool);
    return embedder.embed(embedder.screen(std::get<1>(audio), /*skip_bad=*/false), pool);
  });
  std::vector<std::pair<std::string, OwnMatrix>> layers;
  layers.reserve(rows.size());
  for (auto& [layer, values] : rows)
    layers.emplace_back(layer.name(),
                        matrix_of(std::move(values), kept.model->width_of(layer, pool)));
  return layers;
}

Kept<Predictor> open_predictor(const Arguments& arguments, const Plugins& plugins) {
  return compute([=] {
    const PluginScope scope(plugins);
    Command command = command_with("predict", arguments);
    std::string path;
    ModelChoice choice;
    std::string encoders;
    command.add(cli::model_options(path, choice, encoders));
    static_cast<void>(command.parse("", "", cli::Compute::device));
    const nn::Device device = Command::start(command.device);
    return Kept<Predictor>{
        std::make_shared<Predictor>(open_saved_model(path, choice), device, encoders), device};
  });
}

// The Python object that owns `function` outlives every call that reaches the plug-in.
std::shared_ptr<Plugin> make_plugin(const std::string& name, const std::string& version,
                                    int sample_rate, double window, nb::handle function) {
  if (is_built_in({.model = name}) || name == table_model || canonical_model_name(name) != name)
    throw InputError("{} is the name of one of mgc's own models. Give the plug-in another.", name);
  const auto encode = [function](std::span<const float> samples) {
    std::variant<std::string, std::map<std::string, Plugin::Frames>> answer;
    ask_caller([&] {
      const nb::object result =
          function(matrix_of({samples.begin(), samples.end()}, std::ssize(samples)));
      if (nb::isinstance<nb::str>(result))
        return static_cast<void>(answer = nb::cast<std::string>(result));
      auto& layers = answer.emplace<1>();
      for (const auto& [layer, frames] : nb::cast<std::map<std::string, Matrix>>(result))
        layers[layer] = {static_cast<int64_t>(frames.shape(1)),
                         {frames.data(), frames.data() + frames.size()}};
    });
    if (const std::string* fault = std::get_if<std::string>(&answer))
      throw ModelFault("{}", *fault);
    std::map<Layer, Plugin::Frames> layers;
    for (auto& [layer, frames] : std::get<1>(answer))
      layers[Layer::parse(layer)] = std::move(frames);
    return layers;
  };
  return std::make_shared<Plugin>(name, version, sample_rate, window, encode);
}

nb::object report(const fs::path& folder, const Arguments& arguments, const std::string& format) {
  return text_of(compute([=] {
    Command command = command_with("report", arguments);
    Selection selection;
    command.add(cli::selection_options(selection));
    static_cast<void>(command.parse("", ""));
    const Report report(read_results(folder), folder, selection);
    if (report.shown().empty())
      throw InputError("{} has nothing finished to report.", folder.string());
    return format_report(report, format,
                         format == "html" ? draw_plots(report) : std::vector<Plot>());
  }));
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT: the macro's own code
  nb::register_exception_translator(translate);
  module.attr("version") = MGC_VERSION;
  module.def("describe_options", describe_options);
  module.def("take_log", [](bool can_redraw) {
    log_output() = {write_to_python, can_redraw ? redraw_in_python : nullptr};
  });
  module.def("trust_certificates", trust_certificates);
  module.def("finish_work", finish_work);
  module.def("execute",
             [](const std::string& name, const Arguments& arguments, const Plugins& plugins) {
               run_work([=] {
                 const PluginScope scope(plugins);
                 command_with(name, arguments).execute();
               });
             });
  module.def("report", report);
  nb::class_<Recording>(module, "Recording")
      .def("__init__", [](Recording* self, const Matrix& frames, int64_t rate) {
        const nb::gil_scoped_release released;
        new (self) Recording(Recording::of("the array", {frames.data(), frames.size()}, rate,
                                           static_cast<int>(frames.shape(1))));
      });
  nb::class_<Plugin>(module, "Plugin").def_static("make", make_plugin);
  nb::class_<Kept<Embedder>>(module, "Embedder")
      .def_static("open", open_embedder)
      .def("embed", embed);
  nb::class_<Kept<Predictor>>(module, "Predictor")
      .def_static("open", open_predictor)
      .def_prop_ro("classes", [](const Kept<Predictor>& kept) { return kept.model->classes(); })
      .def("classify", [](const Kept<Predictor>& kept, const std::variant<Sound, fs::path>& audio) {
        return kept.use([=](const Predictor& predictor) {
          const Sound* sound = std::get_if<Sound>(&audio);
          return Json(sound != nullptr ? predictor.classify(**sound)
                                       : predictor.classify(std::get<1>(audio)))
              .dump();
        });
      });
}

}  // namespace mgc::python
